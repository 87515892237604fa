package parse

import (
	"slices"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/model"
)

// readConstraints reads those of a model, or of the column that is named.
func (l *loader) readConstraints(d *draft, item *config.Node, column ...string) {
	for _, n := range l.list(item, "constraints") {
		c := model.Constraint{At: n.At, Type: l.text(n, "type")}
		switch {
		case c.Type == "check":
			c.Expression = l.text(n, "expression")
		case len(column) > 0:
			c.Columns = column
		default:
			c.Columns = textsOf(l.value(n.Get("columns")))
		}
		d.Constraints = append(d.Constraints, c)
	}
}

func (d *draft) configureContract() {
	enforced, _ := truth(member(d.settings.get("contract"), "enforced"))
	if d.Config.Contract = enforced && d.Config.Materialized != "ephemeral"; !d.Config.Contract {
		return
	}
	if len(d.Columns) == 0 || slices.ContainsFunc(d.Columns, func(c model.Column) bool { return c.Type == "" }) {
		d.faults.Addf(d.settings.at("contract"), "the contract of %s needs all its columns listed, each with a data_type", d.Name)
	}
	for _, c := range d.Constraints {
		switch {
		case d.Config.Materialized == "view":
		case !slices.Contains([]string{"not_null", "unique", "primary_key", "check"}, c.Type):
			d.faults.Add(c.At, unsupported(c.At, "the constraint %q", c.Type))
		case c.Expression == "" && len(c.Columns) == 0:
			d.faults.Addf(c.At, "a check needs an expression, and a model's other constraints need columns")
		}
	}
}
