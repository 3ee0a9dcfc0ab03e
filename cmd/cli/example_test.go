package cli_test

import (
	"context"
	"fmt"

	"github.com/fermata/fermata/cmd/cli"
	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/workflow/effect"
)

type order struct {
	Item  string `json:"item"`
	Count int    `json:"count"`
}

var placeOrder = effect.New("place_order", "Orders stock from the supplier.",
	forms.Fields{{Name: "item", Type: forms.String, Required: true}, {Name: "count", Type: forms.Integer, Required: true}},
	func(_ context.Context, _ effect.Call, o order) (string, error) {
		// An action runs at least once, so a real one hands the call's IdempotencyKey to the supplier.
		return fmt.Sprintf("%d %s ordered", o.Count, o.Item), nil
	})

// A program's main leaves out Args, and gives the code to os.Exit.
func Example() {
	code := cli.Run(cli.Options{Actions: []effect.Action{placeOrder}, Args: []string{"test", "testdata/rules"}})
	fmt.Println("exit code", code)

	// Output:
	// ok    restock: orders what was asked for
	// 1 passed, 0 failed
	// exit code 0
}
