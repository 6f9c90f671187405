package cli

import (
	"os"

	"github.com/urfave/cli/v3"

	"goal/core/config"
	"goal/core/rules"
	"goal/plugins"
)

func allowFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "allow", Usage: "allow `COMMAND` in advance, in this checkout only"}
}

func overageFlag() cli.Flag {
	return &cli.BoolFlag{
		Name: "allow-overage", Usage: "go on with paid usage once the agent's plan is spent, in this checkout only",
	}
}

// grantOf reads the flags that give access, of which a command may lack some.
func grantOf(cmd *cli.Command, modeFlag string) (rules.Grant, error) {
	mode, err := modeOf(cmd, modeFlag)
	grant := rules.Grant{
		Mode:      mode,
		Allow:     cmd.StringSlice("allow"),
		NoSandbox: cmd.Bool("no-sandbox"),
		PassEnv:   cmd.StringSlice("pass-env"),
	}
	if cmd.IsSet("allow-overage") {
		grant.Overage = new(cmd.Bool("allow-overage"))
	}
	return grant, err
}

func modeOf(cmd *cli.Command, flag string) (plugins.Mode, error) {
	if cmd.String(flag) == "" {
		return "", nil
	}
	mode, err := config.ParseMode(cmd.String(flag))
	if err != nil {
		return "", usagef(cmd, "--%s: %v", flag, err)
	}
	return mode, nil
}

const permissionVariable = "GOAL_PERMISSION"

// runPermission is the mode that the environment gives to the run that follows a command.
func runPermission(cmd *cli.Command) (plugins.Mode, error) {
	given := os.Getenv(permissionVariable)
	if given == "" || cmd.IsSet("permission") {
		return "", nil
	}
	mode, err := config.ParseMode(given)
	if err != nil {
		return "", usagef(cmd, "%s: %v", permissionVariable, err)
	}
	return mode, nil
}
