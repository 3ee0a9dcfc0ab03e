package expr

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func randomNumber(r *rand.Rand) json.Number {
	digits := make([]byte, 1+r.IntN([]int{2, 10, 20, maxDigits}[r.IntN(4)]))
	for i := range digits {
		digits[i] = "001234556789999"[r.IntN(15)]
	}
	n, _ := ParseNumber(fmt.Sprintf("%s%se%d", []string{"", "-"}[r.IntN(2)], digits, r.IntN(2)*(r.IntN(16)-12)))
	return n
}

func rational(text string) *big.Rat {
	r, _ := new(big.Rat).SetString(text)
	return r
}

// roundRational relies on FloatString rounding half away from zero.
func roundRational(x *big.Rat, places int) *big.Rat {
	scale := rational(fmt.Sprintf("1e%d", places))
	whole := rational(new(big.Rat).Mul(x, scale).FloatString(0))
	return whole.Quo(whole, scale)
}

func significant(x *big.Rat) *big.Rat {
	text := new(big.Rat).Abs(x).FloatString(200)
	return roundRational(x, maxDigits-(len(strings.TrimLeft(strings.Replace(text, ".", "", 1), "0"))-200))
}

func floorRational(x *big.Rat) *big.Rat {
	return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom()))
}

// Every operation gives the exact result, rounded once to 34 digits, in canonical form.
func TestDecimalsAgainstRationals(t *testing.T) {
	properties := map[string]func(z, a, b *big.Rat, places int) *big.Rat{
		`a + b`:                       func(z, a, b *big.Rat, _ int) *big.Rat { return z.Add(a, b) },
		`a - b`:                       func(z, a, b *big.Rat, _ int) *big.Rat { return z.Sub(a, b) },
		`a * b`:                       func(z, a, b *big.Rat, _ int) *big.Rat { return z.Mul(a, b) },
		`a / b`:                       func(z, a, b *big.Rat, _ int) *big.Rat { return z.Quo(a, b) },
		`a < b ? -1 : a == b ? 0 : 1`: func(z, a, b *big.Rat, _ int) *big.Rat { return z.SetInt64(int64(a.Cmp(b))) },
		`floor(a)`:                    func(_, a, _ *big.Rat, _ int) *big.Rat { return floorRational(a) },
		`ceil(a)`:                     func(z, a, _ *big.Rat, _ int) *big.Rat { return z.Neg(floorRational(z.Neg(a))) },
		`round(a, p)`:                 func(_, a, _ *big.Rat, p int) *big.Rat { return roundRational(a, p) },
		`double(fixed(a, abs(p)))`:    func(_, a, _ *big.Rat, p int) *big.Rat { return roundRational(a, max(p, -p)) },
		`from_json(to_json(a))`:       func(_, a, _ *big.Rat, _ int) *big.Rat { return a },
		`a % b`: func(z, a, b *big.Rat, _ int) *big.Rat {
			z.Quo(a, b)
			z.SetInt(new(big.Int).Quo(z.Num(), z.Denom()))
			return z.Sub(a, z.Mul(z, b))
		},
	}
	for source, exact := range properties {
		e, r := mustCompile(t, source), rand.New(rand.NewPCG(1, 2))
		for range 2000 {
			a, b, places := randomNumber(r), randomNumber(r), r.IntN(16)-5
			if b == "0" {
				continue
			}
			want := significant(exact(new(big.Rat), rational(string(a)), rational(string(b)), places)).FloatString(100)
			got, err := e.Eval(t.Context(), Values{"a": a, "b": b, "p": places})
			if want = strings.TrimSuffix(strings.TrimRight(want, "0"), "."); err != nil || got != json.Number(want) {
				t.Errorf("%s with a=%s b=%s p=%d: got %v, %v; want %s", source, a, b, places, got, err, want)
				break
			}
		}
	}
}
