package explore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/millrace/millrace/internal/publish/embedded"
)

// Sum counts records, and adds up their index's amount. Amount is exact, and "" if none of them has one.
type Sum struct {
	Records int    `json:"records"`
	Amount  string `json:"amount,omitempty"`
}

// Appearance is the records of one index in which an entity has one role. Roles are kept apart, since what a
// company paid as a client and what it earned as a firm do not add up to anything.
type Appearance struct {
	Role
	Sum
	// Years is in order, and leaves out the records that have no date.
	Years []Year  `json:"years"`
	With  []Group `json:"with"`
}

// Year is a year's records.
type Year struct {
	Year string `json:"year"`
	Sum
}

// Group is the entities that share those records in one role, the largest amounts first.
type Group struct {
	Role
	Partners []Partner `json:"partners"`
	// Distinct is how many there are in all.
	Distinct int `json:"distinct"`
}

// Partner is another entity, and the records that it shares.
type Partner struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Sum
}

// Appearances describes an entity's records in one index, with up to limit partners in each role.
func (v *View) Appearances(ctx context.Context, x *Index, e *Entity, limit int) (all []Appearance, _ error) {
	for _, role := range x.Roles {
		if role.Entity != e.Entity {
			continue
		}
		q := embedded.Query{Filters: []embedded.Filter{{Field: role.IDField, Values: []string{e.ID}}}}
		totals, err := x.reader.Totals(ctx, q, nil, role.amount)
		if err != nil {
			return nil, err
		}
		if len(totals) == 0 {
			continue
		}
		a := Appearance{Role: role, Sum: sumOf(totals[0])}
		if a.Years, err = x.years(ctx, q, role.amount); err != nil {
			return nil, err
		}
		for _, other := range x.Roles {
			if other == role && !strings.Contains(role.Field, ".") {
				continue // Only a list can hold a second entity in the same role.
			}
			amount := role.amount
			if other.amount == "" {
				amount = ""
			}
			totals, err := x.reader.Totals(ctx, q, []embedded.Group{{Field: other.IDField}}, amount)
			if err != nil {
				return nil, err
			}
			totals = slices.DeleteFunc(totals, func(t embedded.Total) bool { return t.Values[0] == "" || other == role && t.Values[0] == e.ID })
			if len(totals) == 0 {
				continue
			}
			group := Group{Role: other, Partners: largest(totals, limit), Distinct: len(totals)}
			for i, partner := range group.Partners {
				if group.Partners[i].Name, err = v.Name(ctx, other.Entity, partner.ID); err != nil {
					return nil, err
				}
			}
			a.With = append(a.With, group)
		}
		all = append(all, a)
	}
	return all, nil
}

func sumOf(total embedded.Total) Sum { return Sum{total.Count, total.Sum} }

func (x *Index) years(ctx context.Context, q embedded.Query, amount string) (years []Year, _ error) {
	if x.Date == "" {
		return nil, nil
	}
	totals, err := x.reader.Totals(ctx, q, []embedded.Group{{Field: x.Date, ByYear: true}}, amount)
	for _, total := range totals {
		if total.Values[0] != "" {
			years = append(years, Year{total.Values[0], sumOf(total)})
		}
	}
	return years, err
}

func largest(totals []embedded.Total, limit int) (partners []Partner) {
	type ranked struct {
		*embedded.Total
		amount decimal.Decimal
	}
	order := make([]ranked, len(totals))
	for i := range totals {
		amount, _ := decimal.NewFromString(totals[i].Sum) // No amount ranks as zero.
		order[i] = ranked{&totals[i], amount}
	}
	slices.SortFunc(order, func(a, b ranked) int {
		return cmp.Or(b.amount.Cmp(a.amount), cmp.Compare(b.Count, a.Count), cmp.Compare(a.Values[0], b.Values[0]))
	})
	for _, r := range order[:min(limit, len(order))] {
		partners = append(partners, Partner{ID: r.Values[0], Sum: sumOf(*r.Total)})
	}
	return partners
}
