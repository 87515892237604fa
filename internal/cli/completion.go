package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// completionScripts ask the program itself what may come next, and offer files when it names nothing.
var completionScripts = map[string]string{
	"bash": `_millrace() {
	local words=("${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2") word
	COMPREPLY=()
	while read -r word _; do
		COMPREPLY+=("$word")
	done < <(millrace completion bash "${words[@]/#/--word=}" 2>/dev/null)
}
complete -o default -F _millrace millrace
`,
	"zsh": `#compdef millrace
_millrace() {
	local -a typed=("${(@)words[2,CURRENT-1]}" "$PREFIX") choices
	choices=(${(f)"$(millrace completion zsh "--word=${^typed[@]}" 2>/dev/null)"})
	if (($#choices)); then
		choices=("${(@)choices/$'\t'/:}")
		_describe millrace choices
	else
		compset -P '--*='
		_files
	fi
}
if [[ $funcstack[1] == _millrace ]]; then _millrace "$@"; else compdef _millrace millrace; fi
`,
	"fish": `function __millrace_choices
	set -l before (commandline -opc)
	set -l word (commandline -ct)
	millrace completion fish --word=$before[2..] --word="$word" 2>/dev/null
end
complete -c millrace -f -n '__millrace_choices | string length -q' -a '(__millrace_choices)'
`,
}

type completeCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
	// Word is the line so far, from a script. The last is the one being typed.
	Word []string `hidden:"" sep:"none"`
}

func (c completeCommand) Run(a *app, request *kong.Context) error {
	text := completionScripts[c.Shell]
	if last := len(c.Word) - 1; last >= 0 {
		choices := choicesAfter(request.Model.Node, c.Word[:last], c.Word[last])
		text = strings.Join(slices.DeleteFunc(choices, func(line string) bool { return !strings.HasPrefix(line, c.Word[last]) }), "")
	}
	_, err := fmt.Fprint(a.stdout, text)
	return err
}

// choicesAfter gives a line for each command, flag or listed value that may follow the words: itself, a tab and its help.
func choicesAfter(command *kong.Node, words []string, typing string) (choices []string) {
	command, awaiting, arguments := follow(command, words)
	name, _, joined := strings.Cut(typing, "=")
	switch {
	case awaiting != nil:
		return listedValues("", awaiting.Value)
	case joined:
		if flag := flagNamed(command, name); flag != nil {
			return listedValues(name+"=", flag.Value)
		}
	case strings.HasPrefix(typing, "-"):
		for _, flag := range flagsOf(command) {
			choices = append(choices, "--"+flag.Name+"\t"+flag.Help+"\n")
		}
	case arguments < len(command.Positional):
		return listedValues("", command.Positional[arguments])
	case arguments == 0:
		for _, child := range command.Children {
			if !child.Hidden {
				choices = append(choices, child.Name+"\t"+child.Help+"\n")
			}
		}
	}
	return choices
}

// follow returns the command that the words name, the flag that still lacks its value, and how many arguments they have.
func follow(command *kong.Node, words []string) (_ *kong.Node, awaiting *kong.Flag, arguments int) {
	for _, word := range words {
		child := slices.IndexFunc(command.Children, func(c *kong.Node) bool { return c.Name == word || slices.Contains(c.Aliases, word) })
		switch {
		case word == "=": // Bash cuts --flag=value in three.
		case awaiting != nil:
			awaiting = nil
		case strings.HasPrefix(word, "-"):
			if flag := flagNamed(command, word); flag != nil && !flag.IsBool() {
				awaiting = flag
			}
		case child >= 0:
			command = command.Children[child]
		default:
			arguments++
		}
	}
	return command, awaiting, arguments
}

func flagsOf(command *kong.Node) []*kong.Flag {
	flags := slices.Concat(command.AllFlags(true)...)
	if command.DefaultCmd != nil {
		flags = slices.Concat(command.DefaultCmd.AllFlags(true)...)
	}
	return flags
}

func flagNamed(command *kong.Node, word string) *kong.Flag {
	for _, flag := range flagsOf(command) {
		if word == "--"+flag.Name || word == "-"+string(flag.Short) || slices.Contains(flag.Aliases, strings.TrimPrefix(word, "--")) {
			return flag
		}
	}
	return nil
}

func listedValues(prefix string, of *kong.Value) (choices []string) {
	for _, value := range of.EnumSlice() {
		if value != "" {
			choices = append(choices, prefix+value+"\n")
		}
	}
	return choices
}
