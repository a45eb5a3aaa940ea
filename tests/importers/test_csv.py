import pytest

ROW = 'Travel Guide{0}"Say ""hi"", then;\nplan ${{city:Bern}}"\n'


@pytest.mark.parametrize(
    "table",
    [
        "name,prompt\n" + ROW.format(","),
        '"act","prompt"\n' + ROW.format(","),
        "\ufeffTitle;Prompt Text\r\n" + ROW.format(";").replace("\n", "\r\n"),
        "sep=;\nNAME ;prompt_text;;\n;;;\n" + ROW.format(";") + "\n\n",
        "Prompt Name\tContent\n" + ROW.format("\t"),
        "name|template\n" + ROW.format("|") + "name|template\n",
        "Our prompts, 2026\n\nname, prompt\n" + ROW.format(", "),
    ],
)
def test_tables_as_spreadsheets_save_them(run_import, table):
    imported = run_import({"t.csv": table}, source="t.csv")
    assert list(imported.prompts) == ["travel-guide"]
    assert imported.prompts["travel-guide"]["title"] == "Travel Guide"
    assert imported.render("travel-guide") == 'Say "hi", then;\nplan Bern'


def test_variables(run_import):
    body = "${Tone: calm } ${Job Title} ${Tone} ${note:} ${at:9:30} ${Tone:loud}"
    imported = run_import({"t.csv": f"name,prompt\np,{body}"})
    assert imported.prompts["p"]["arguments"] == [
        {"name": "job_title", "description": "Job Title"},
        {"name": "Tone", "default": "calm"},
        {"name": "note", "required": False},
        {"name": "at", "default": "9:30"},
    ]
    assert imported.render("p", job_title="cook") == "calm cook calm  9:30 calm"
    assert "several defaults, and the first is used (1)\n    t.csv:2: Tone" in (
        imported.output
    )


def test_code_is_not_a_variable(run_import):
    body = "${user.name} ${i + 1} ${1} ${PORT:-80} ${{ a }} ${} $name"
    imported = run_import({"t.csv": f"name,prompt\np,{body}"})
    assert imported.render("p") == body
    assert "t.csv:2: ${user.name}" in imported.output


def test_a_long_field(run_import):
    body = "A line, long.\n" * 20_000
    imported = run_import({"t.csv": f'name,prompt\np,"{body}"'})
    assert imported.prompts["p"]["template_file"] == "p.md"
    assert imported.render("p") == body


def test_other_columns_are_kept_or_reported(run_import):
    table = 'id,title,name,prompt,Description,Category,Tags\n7,T,p,x,D,C,"a, b;a"'
    imported = run_import({"t.csv": table})
    assert imported.prompts["p"] == {
        "name": "p",
        "title": "T",
        "description": "D",
        "category": "C",
        "tags": ["a", "b"],
        "template": "x\n",
    }
    assert "t.csv (id)" in imported.output


def test_columns_can_be_chosen(run_import):
    files = {"t.csv": "Zweck;Wortlaut\np;x"}
    assert "'Zweck;Wortlaut'); choose the columns with --name-column" in (
        run_import(files, status=1).output
    )
    chosen = run_import(files, "--name-column", "zweck", "--prompt-column", "Wortlaut")
    assert chosen.render("p") == "x"


def test_each_odd_row_is_reported_by_its_line(run_import):
    table = 'name,prompt\na,"two\nlines"\nb,cut, short\nc\n,Name me. Please\n'
    imported = run_import({"t.csv": table}, status=1)
    assert list(imported.prompts) == ["a", "name-me"]
    assert "t.csv:4: not imported: the row has more cells" in imported.output
    assert "empty (1)\n    t.csv:5" in imported.output


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ('name,prompt\na,x\nb,"open\nc,y\n', "the row at line 3 does not end"),
        ("name,prompt,Prompt\na,x,y", "two columns are headed 'prompt'"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(run_import, table, reason):
    imported = run_import({"t.csv": table}, status=1)
    assert reason in imported.outcome.stderr
    assert not imported.specs.exists()
