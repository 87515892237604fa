// Package expression runs expr-lang expressions over a row's texts.
//
// The library parses and runs them. Its operators and functions are replaced by ones
// that read text as numbers and dates where they must, compute exactly, and pass nil on.
package expression

import (
	"errors"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/millrace/millrace/internal/format/convert"
)

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	// Inputs are the names that it reads, such as amount, parent.id or document.name.
	Inputs []string
	code   *vm.Program
}

// Compile prepares source. Text whose column says nothing else is read by rules.
func Compile(source string, rules *convert.Converter) (*Program, error) {
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, unwrap(err)
	}
	found := &names{variables: map[string]bool{}, callees: map[ast.Node]bool{}}
	ast.Walk(&tree.Node, found)
	r := &rewriter{names: found, library: library{rules}, config: conf.CreateNew()}
	ast.Walk(&tree.Node, r)
	if r.err != nil {
		return nil, r.err
	}
	code, err := compiler.Compile(tree, r.config)
	if err != nil {
		message, _, _ := strings.Cut(err.Error(), "\n")
		return nil, errors.New(message)
	}
	return &Program{Inputs: r.inputs, code: code}, nil
}

// Machine runs programs, one at a time. The zero value is ready.
type Machine struct {
	vm     vm.VM
	inputs []any
}

// Run evaluates a program, given a nil, a string or a Field for each of its Inputs.
func (m *Machine) Run(program *Program, inputs []any) (any, error) {
	m.inputs = inputs
	value, err := m.vm.Run(program.code, m)
	if err != nil {
		return nil, unwrap(err)
	}
	return value, nil
}

// ValueError is a text that an expression could not read as it had to.
type ValueError struct {
	Value string
	Cause error
}

func (e *ValueError) Error() string { return "\"" + e.Value + "\" " + e.Cause.Error() }

// unwrap drops the library's drawing of the source, which takes several lines.
func unwrap(err error) error {
	if value, ok := errors.AsType[*ValueError](err); ok {
		return value
	}
	if located, ok := errors.AsType[*file.Error](err); ok {
		return errors.New(located.Message)
	}
	return err
}
