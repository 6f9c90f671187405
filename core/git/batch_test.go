package git

import (
	"bytes"
	"strings"
	"testing"
)

func TestBatched(t *testing.T) {
	plain, processes := counted(t, `echo '* text' > .gitattributes; commit first`)
	repo, end := plain.Batched()
	for _, content := range [][]byte{{}, []byte("a\r\n"), []byte("\x00\n\n"), bytes.Repeat([]byte("long"), 1<<16)} {
		b, err := repo.Write(ModeFile, content)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := repo.Read(Blob{ModeFile, strings.Repeat("1", len(b.ID))}); err == nil {
			t.Error("a version that is missing was read")
		}
		if got, err := repo.Read(b); !bytes.Equal(got, content) || got == nil || err != nil {
			t.Errorf("wrote %.20q, and read %.20q: %v", content, got, err)
		}
	}
	end()
	if *processes != 2 {
		t.Errorf("%d processes, want one to read and one to write", *processes)
	}
}

func TestBatchedSaysWhyGitFailed(t *testing.T) {
	plain, _ := counted(t, `true`)
	plain.Root = t.TempDir()
	repo, end := plain.Batched()
	defer end()
	for range 2 {
		if _, err := repo.Write(ModeFile, nil); err == nil || !strings.Contains(err.Error(), "not a git repository") {
			t.Errorf("the error is %v", err)
		}
	}
}
