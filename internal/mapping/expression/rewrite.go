package expression

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
)

const environment = "$env"

// names is the first pass. It finds the identifiers that are not inputs, and joins parent.id into one.
type names struct {
	variables map[string]bool
	callees   map[ast.Node]bool
}

func (n *names) Visit(node *ast.Node) {
	switch at := (*node).(type) {
	case *ast.VariableDeclaratorNode:
		n.variables[at.Name] = true
	case *ast.CallNode:
		n.callees[at.Callee] = true
	case *ast.ChainNode:
		*node = at.Node // every member access passes nil on
	case *ast.MemberNode:
		owner, named := at.Node.(*ast.IdentifierNode)
		property, literal := at.Property.(*ast.StringNode)
		switch {
		case !named || !literal:
		case owner.Value == environment:
			*node = &ast.IdentifierNode{Value: property.Value}
		case owner.Value == "document" || owner.Value == "document.values" || owner.Value == "parent" || owner.Value == "parent.parent":
			*node = &ast.IdentifierNode{Value: owner.Value + "." + property.Value}
		}
	}
}

// rewriter is the second pass. It turns inputs, operators and functions into calls of the library.
type rewriter struct {
	*names
	library
	config *conf.Config
	inputs []string
	err    error
}

func (r *rewriter) Visit(node *ast.Node) {
	switch at := (*node).(type) {
	case *ast.IdentifierNode:
		if !r.callees[at] && !r.variables[at.Value] {
			*node = r.input(at.Value)
		}
	case *ast.UnaryNode:
		*node = r.unary(at)
	case *ast.BinaryNode:
		*node = r.binary(at)
	case *ast.ConditionalNode:
		at.Cond = r.call(holds, at.Cond)
	case *ast.MemberNode:
		*node = r.call(member, at.Node, at.Property)
	case *ast.SliceNode:
		*node = r.call(strict(r.slice), at.Node, orInteger(at.From, 0), orInteger(at.To, maxIndex))
	case *ast.CallNode:
		*node = r.extraction(at)
	case *ast.BuiltinNode:
		*node = r.builtin(at)
	}
}

func (r *rewriter) fail(format string, args ...any) ast.Node {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
	return &ast.NilNode{}
}

func (r *rewriter) call(f function, arguments ...ast.Node) ast.Node {
	name := "$" + strconv.Itoa(len(r.config.Functions))
	r.config.Functions[name] = &builtin.Function{Name: name, Func: f}
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments}
}

func (r *rewriter) input(name string) ast.Node {
	slot := slices.Index(r.inputs, name)
	if slot < 0 {
		slot, r.inputs = len(r.inputs), append(r.inputs, name)
	}
	read := func(args ...any) (any, error) { return args[0].(*Machine).inputs[slot], nil }
	return r.call(read, &ast.IdentifierNode{Value: environment})
}

func (r *rewriter) unary(at *ast.UnaryNode) ast.Node {
	if at.Operator == "-" || at.Operator == "+" {
		return r.call(r.arithmetic(at.Operator), &ast.IntegerNode{}, at.Node)
	}
	return r.call(strict(not), at.Node)
}

func (r *rewriter) binary(at *ast.BinaryNode) ast.Node {
	switch at.Operator {
	case "and", "&&":
		return r.logical(false, at)
	case "or", "||":
		return r.logical(true, at)
	case "==", "!=":
		return r.call(r.equality(at.Operator == "=="), at.Left, at.Right)
	case "<", "<=", ">", ">=":
		return r.call(r.ordering(at.Operator), at.Left, at.Right)
	case "+":
		return r.call(strict(r.plus), at.Left, at.Right)
	case "-", "*", "/", "%", "**", "^":
		return r.call(r.arithmetic(at.Operator), at.Left, at.Right)
	case "in":
		return r.call(r.in, at.Left, at.Right)
	case "..":
		at.Left, at.Right = r.call(r.bound, at.Left), r.call(r.bound, at.Right)
	case "matches":
		if _, literal := at.Right.(*ast.StringNode); literal {
			return r.call(matches(r.pattern(at.Right)), at.Left)
		}
		fallthrough
	case "contains", "startsWith", "endsWith":
		at.Left, at.Right = r.call(strict(toString), at.Left), r.call(strict(toString), at.Right)
	}
	return at
}

// logical is SQL's three-valued `and` or `or`. The right side runs only if the left is not decisive.
func (r *rewriter) logical(decisive bool, at *ast.BinaryNode) ast.Node {
	name := "$left" + strconv.Itoa(len(r.config.Functions))
	return &ast.VariableDeclaratorNode{
		Name:  name,
		Value: r.call(truth, at.Left),
		Expr: &ast.ConditionalNode{
			Cond: &ast.BinaryNode{Operator: "==", Left: &ast.IdentifierNode{Value: name}, Right: &ast.BoolNode{Value: decisive}},
			Exp1: &ast.BoolNode{Value: decisive},
			Exp2: r.call(combine(decisive), &ast.IdentifierNode{Value: name}, r.call(truth, at.Right)),
		},
	}
}

func (r *rewriter) pattern(node ast.Node) *regexp.Regexp {
	literal, ok := node.(*ast.StringNode)
	if !ok {
		r.fail("the pattern must be written out, in quotes")
		return nil
	}
	pattern, err := regexp.Compile(literal.Value)
	if err != nil {
		r.fail("%w", err)
	}
	return pattern
}

// extraction compiles a call of anything that is not a builtin, of which extract is the only one.
func (r *rewriter) extraction(at *ast.CallNode) ast.Node {
	name, ok := at.Callee.(*ast.IdentifierNode)
	switch {
	case !ok:
		return r.fail("values have no methods: write a function, as in upper(name)")
	case name.Value != "extract":
		return r.fail("unknown function %s", name.Value)
	case len(at.Arguments) != 2:
		return r.fail("extract takes a text and a pattern")
	}
	return r.call(strict(extract(r.pattern(at.Arguments[1]))), at.Arguments[0])
}

func (r *rewriter) builtin(at *ast.BuiltinNode) ast.Node {
	original := builtin.Builtins[builtin.Index[at.Name]]
	count := len(at.Arguments)
	switch {
	case slices.Contains(strings.Fields("now timezone duration keys values toPairs"), at.Name):
		return r.fail("%s() is not available: the same archive must always give the same tables", at.Name)
	case at.Name == "date" && count == 2:
		return r.dateInLayout(at)
	case at.Name == "sum" && count == 2:
		return r.call(strict(r.sum), r.overList(&ast.BuiltinNode{Name: "map", Arguments: at.Arguments}))
	}
	if own, most := r.replacement(at.Name); own != nil && count >= 1 && count <= most {
		return r.call(own, at.Arguments...)
	} else if own != nil || !takes(original, count) {
		return r.fail("%s() has the wrong number of arguments", at.Name)
	}
	if original.Predicate {
		return r.overList(at)
	}
	return r.call(adapt(original), at.Arguments...)
}

// overList lets a builtin such as filter take nil for its list, and from its condition.
func (r *rewriter) overList(at *ast.BuiltinNode) ast.Node {
	at.Arguments[0] = &ast.BinaryNode{Operator: "??", Left: at.Arguments[0], Right: &ast.ArrayNode{}}
	if len(at.Arguments) < 2 || at.Name == "map" || at.Name == "reduce" {
		return at
	}
	if predicate, ok := at.Arguments[1].(*ast.PredicateNode); ok {
		wrapper := holds
		if at.Name == "sortBy" || at.Name == "groupBy" {
			wrapper = strict(toNative)
		}
		predicate.Node = r.call(wrapper, predicate.Node)
	}
	return at
}

func (r *rewriter) dateInLayout(at *ast.BuiltinNode) ast.Node {
	literal, ok := at.Arguments[1].(*ast.StringNode)
	if !ok {
		return r.fail("the layout of date() must be written out, in quotes")
	}
	read, err := dateReader(literal.Value)
	if err != nil {
		return r.fail("layout %q: %w", literal.Value, err)
	}
	return r.call(strict(read), at.Arguments[0])
}

func orInteger(node ast.Node, value int) ast.Node {
	if node == nil {
		return &ast.IntegerNode{Value: value}
	}
	return node
}
