package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"goal/core/app"
	"goal/core/config"
	"goal/core/workspace"
)

// fileKeys gathers the keys that a command's flags set in a file.
type fileKeys struct {
	cmd     *cli.Command
	changes []workspace.Change
}

func (k *fileKeys) set(key config.Key, value config.Value) {
	k.changes = append(k.changes, workspace.SetKey(key, value))
}

func flagOf(key config.Key) string { return strings.ReplaceAll(string(key), "_", "-") }

// text copies flags as a person would type them in the file, which checks them.
func (k *fileKeys) text(keys ...config.Key) {
	for _, key := range keys {
		if k.cmd.IsSet(flagOf(key)) {
			k.set(key, config.Text(k.cmd.String(flagOf(key))))
		}
	}
}

// noLimit is the value by which a flag removes a limit.
const noLimit = "none"

// removes takes a key out of the file if its flag asks for that, and reports whether it did.
func (k *fileKeys) removes(key config.Key) bool {
	asked := k.cmd.String(flagOf(key)) == noLimit
	if asked {
		k.changes = append(k.changes, workspace.UnsetKey(key))
	}
	return asked
}

func (k *fileKeys) limits(keys ...config.Key) {
	for _, key := range keys {
		if k.removes(key) {
			continue
		}
		given := k.cmd.String(flagOf(key))
		if whole, err := strconv.ParseInt(given, 10, 64); err == nil {
			k.set(key, config.Int(whole))
		} else if fraction, err := strconv.ParseFloat(given, 64); err == nil {
			k.set(key, config.Float(fraction))
		} else {
			k.text(key)
		}
	}
}

func (k *fileKeys) list(keys ...config.Key) {
	for _, key := range keys {
		items := k.cmd.StringSlice(flagOf(key))
		if key == config.KeyEngine || key == config.KeyAfter {
			items = splitNames(items)
		}
		if len(items) == 1 && (key == config.KeyCheck || key == config.KeyEngine) {
			k.set(key, config.Text(items[0]))
		} else if len(items) > 0 {
			k.set(key, config.List(items))
		}
	}
}

func (k *fileKeys) switches(keys ...config.Key) {
	for _, key := range keys {
		if k.cmd.IsSet(flagOf(key)) {
			k.set(key, config.Bool(k.cmd.Bool(flagOf(key))))
		}
	}
}

func engineFlag() cli.Flag {
	return &cli.StringSliceFlag{
		Name: "engine", Usage: "use `ENGINE`; name several to move on at a usage limit", DefaultText: "claude, else codex",
		Validator: func(given []string) error { return misspeltEngine(splitNames(given)...) },
	}
}

// misspeltEngine refuses only a slip for a known name, since any other may be a
// plugin of the machine that will run the goal.
func misspeltEngine(names ...string) error {
	known := app.EngineNames(builtinEngines())
	for _, name := range names {
		if meant := likeliest(name, known); meant != "" && !strings.Contains(strings.ToLower(name), meant) {
			return fmt.Errorf("there is no such engine; did you mean %s?", meant)
		}
	}
	return nil
}

func splitNames(given []string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(given, " "), ",", " "))
}

func modelFlag() cli.Flag { return &cli.StringFlag{Name: "model", Usage: "use `MODEL`"} }
