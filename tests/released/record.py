"""How the fixtures were made. They are users' data: add to them, but never redo them.

With the compiler of commit 8a7a54a on PYTHONPATH, it copies `fixtures/written/specs`
into a new folder and adds all that this compiler makes:

    python tests/released/record.py FOLDER
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TEXT = r"""Match \bword\b, write \frac{1}{2} and open C:\new\table.txt.
Reply with {"text": "one\ntwo \"three\""}, 'quoted'.
## Setup {#setup}
Count with ${#name}, and strip with ${name%#}.
Keep {{ this }}, ${{ github.sha }} and {% if that %}
and {# a comment #}
{% raw %}raw{% endraw %}
	A tab, and a last brace {"""
TRIPLE = "Quote with ''' or \"\"\"."
LONG = "".join(f"Line {n}.\n" for n in range(12))
CELL = f"{TEXT}\nFor ${{Job Title}} in ${{city:Oslo}}".replace('"', '""')
SOURCES = {
    "claude": {
        "git/fix.md": "---\ndescription: 'Fix \"C:\\new\"'\nargument-hint: [number]\n"
        f"model: haiku\n---\nFix $ARGUMENTS\n{TEXT}\n",
        "no-placeholder.md": f"{TEXT}\n",
        "no-newline.md": "No placeholder, and no last line end",
        "long.md": f"{LONG}{TEXT}\n{TRIPLE}\n",
        "named.md": "---\narguments: [file, model, output_schema]\n---\n"
        "Run $model on $file for $output_schema\n",
    },
    "copilot": {"ask.prompt.md": f"Ask ${{input:file:Which file}}\n{TEXT}\n"},
    "gemini": {
        "git/commit.toml": f"prompt = '''\n{TEXT}\n'''\n",
        "echo.toml": 'prompt = "Echo {{args}}\\n"\n',
    },
    "fabric": {"summarize/system.md": f"In {{{{language}}}}.\n{TEXT}\n"},
    "csv": {"prompts.csv": f'act,prompt\nTravel Guide,"{CELL}"\n'},
}
SUBJECTS = [*(f"user-{n}" for n in range(60)), "Zoë", "用户", " spaced "]


def promptc(*arguments):
    command = [sys.executable, "-m", "promptc", *map(str, arguments)]
    return subprocess.check_output(command, text=True)


def make_projects(out, scratch):
    written, converted = out / "written/specs", out / "converted"
    shutil.copytree(
        Path(__file__).parent / "fixtures/written/specs",
        written,
        ignore=shutil.ignore_patterns("snapshots"),
    )
    converted.mkdir()
    promptc("convert", written / "server.toml", "--out", converted / "server.json")
    promptc("convert", written / "more.json", "--out", converted / "more.toml")
    for form in ("toml", "json"):
        promptc("init", out / f"init-{form}", "--format", form)
        (out / f"init-{form}/promptc.schema.json").unlink()
    for kind, files in SOURCES.items():
        for name, text in files.items():
            (scratch / kind / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / kind / name).write_text(text)
        specs = out / f"import-{kind}/specs"
        promptc("import", scratch / kind, "--from", kind, "--out", specs)
    for specs in out.glob("*/specs"):
        promptc("check", specs, "--strict")
        promptc("test", specs, "--update")


def run_experiments(out, scratch):
    promptc("build", out / "written/specs", "--out", scratch)
    shutil.copy(scratch / "help_desk/.promptc-manifest", out / "manifest.txt")
    sys.path.insert(0, str(scratch / "help_desk/src"))
    import help_desk

    store = scratch / "store.sqlite3"
    help_desk.configure(store=str(store))
    calls = []
    for index, subject in enumerate(SUBJECTS):
        names = dict.fromkeys(("file", "model", "output_schema", "variant"), "x")
        for function, arguments in [
            ("reply", {"question": "Why?", "subject": subject}),
            ("reply_v1_0_0", {"question": "Why?", "subject": subject}),
            # Without a subject, the arguments choose.
            ("reply", {"question": subject, "users": index, "topics": ["a", "é"]}),
            ("names", {**names, "subject": "x", "subject_": subject}),
        ][: 4 if index % 3 == 0 else 1]:
            result = getattr(help_desk, function)(**arguments)
            calls.append([function, arguments, result.variant, result.exposure])
            if index % 4:
                help_desk.record_feedback(
                    result.exposure,
                    success=index % 5 > 1,
                    response_time_ms=100 + index,
                    satisfaction=1 + index % 5,
                )
    help_desk.configure(store="off")
    lines = ",\n".join(json.dumps(call, ensure_ascii=False) for call in calls)
    (out / "calls.json").write_text(f"[\n{lines}\n]\n")
    report = promptc("report", out / "written/specs", "--store", store, "--format=json")
    rounds = json.loads(report)["servers"][0]["rounds"]
    (out / "rounds.json").write_text(json.dumps(rounds, indent=1) + "\n")
    assert not os.path.exists(f"{store}-wal")
    shutil.copy(store, out)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make_projects(Path(sys.argv[1]), Path(folder))
        run_experiments(Path(sys.argv[1]), Path(folder))
