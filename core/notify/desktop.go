package notify

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// toastScript shows a Windows notification in PowerShell's name, since only a
// registered application may show one. The notice goes in as text nodes.
const toastScript = `$ErrorActionPreference = 'Stop'; ` +
	`$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ` +
	`ContentType = WindowsRuntime]; ` +
	`$toast = $manager::GetTemplateContent('ToastText02'); ` +
	`$lines = $toast.GetElementsByTagName('text'); ` +
	`[void]$lines.Item(0).AppendChild($toast.CreateTextNode($env:GOAL_NOTICE_TITLE)); ` +
	`[void]$lines.Item(1).AppendChild($toast.CreateTextNode(` +
	`$env:GOAL_NOTICE_TEXT + ' Next: ' + $env:GOAL_NOTICE_NEXT)); ` +
	`$manager::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe')` +
	`.Show([Windows.UI.Notifications.ToastNotification]::new($toast))`

func desktop(ctx context.Context, notice Notice, _ func()) error {
	words := desktopCommand(runtime.GOOS, notice)
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Env = append(os.Environ(), notice.environment()...)
	if err := command.Run(); err != nil {
		return fmt.Errorf("run %s: %w; if this machine has no desktop, set desktop = false under [notify]", words[0], err)
	}
	return nil
}

// desktopCommand never puts the notice into a script.
func desktopCommand(system string, notice Notice) []string {
	switch system {
	case "darwin":
		return []string{"osascript", "-e", "on run argv",
			"-e", "display notification (item 2 of argv) with title (item 1 of argv)",
			"-e", "end run", "--", notice.title(), notice.body()}
	case "windows":
		return []string{"powershell", "-NoProfile", "-NonInteractive", "-Command", toastScript}
	}
	// notify-send expands backslash escapes in the body, which is then read as markup.
	body := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`).Replace(notice.body())
	return []string{"notify-send", "--app-name=goal", "--", notice.title(), body}
}
