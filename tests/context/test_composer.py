import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hostler.protocol import HostlerError


def test_the_persona_comes_first_then_each_root_then_memory(compose, preview, write, tmp_path):
    files = ["agents/a/instructions.prepend.md", "common/AGENTS.md", "classes/Coder/AGENTS.md", "agents/a/AGENTS.md"]
    files += [tmp_path / "extra/AGENTS.md", "agents/a/memory/index.md"]
    paths = [str(write(file, f"text-{n}")) for n, file in enumerate(files)]
    write("agents/b/AGENTS.md", "text-9")
    write("classes/Other/AGENTS.md", "text-8")
    fields = {"agent_class": "Coder", "include_directories": [str(tmp_path / "extra")] * 2}
    spec = {"file_name": "CLAUDE.md", "blocks": ("# Own\n\nblock",)}

    context, faults = compose(spec, **fields)

    assert context.document.startswith("# Persona\n\ntext-0\n\n# Own\n\nblock\n")
    assert re.findall(r"text-(\d)", context.document) == list("012345")
    assert (context.document_path.name, context.document_path.read_text()) == ("CLAUDE.md", context.document)
    assert (context.directories, faults) == ((tmp_path / "extra",), [])
    shown = preview(spec, **fields)
    assert shown.document == context.document
    assert [source.path for source in shown.sources if source.path] == paths
    assert sum(source.bytes + 2 for source in shown.sources) - 1 == len(context.document.encode())


def test_a_provider_that_reads_the_roots_itself_is_given_their_paths(compose, preview, write):
    path = write("common/AGENTS.md", "common text")
    context, _ = compose({"owns_instructions": True})
    assert (context.instruction_files, "common text" in context.document) == ((path,), False)
    assert str(path) in [source.path for source in preview({"owns_instructions": True}).sources]


def test_all_text_is_escaped_for_the_provider(compose, write, skill):
    for file in ("common/AGENTS.md", "agents/a/instructions.prepend.md", "agents/a/memory/index.md"):
        write(file, "@import")
    skill("common", "s", "@import")
    document = compose({"escape": lambda text: text.replace("@", "(at)"), "lists_skills": True})[0].document
    assert (document.count("(at)import"), document.count("@")) == (4, 0)


def test_a_file_saved_on_windows_gives_the_same_document(compose, write):
    write("common/AGENTS.md", "Zoë\n\nsays so")
    clean = compose()[0].document
    write("common/AGENTS.md", "\ufeff\r\nZoë\r\n\r\nsays so\r\n\r\n")
    assert compose()[0].document == clean


def test_over_the_cap_the_largest_sections_go_and_are_named(compose, write):
    write("agents/a/instructions.prepend.md", "p" * 20_000)
    huge, large = write("common/AGENTS.md", "h" * 200_000), write("classes/C/AGENTS.md", "é" * 6000)
    write("agents/a/AGENTS.md", "s" * 8000)
    context, faults = compose({"byte_cap": 32 * 1024}, agent_class="C")
    assert len(context.document.encode()) <= 32 * 1024
    assert "p" * 20_000 in context.document
    assert "s" * 8000 in context.document
    assert [fault.path for fault in faults] == [str(huge), str(large)]
    notice = context.document.partition("# Omitted for size")[2]
    assert str(huge) in notice
    assert str(large) in notice


def test_the_cap_is_exact(compose, write):
    write("common/AGENTS.md", "é" * 2000)
    size = len(compose()[0].document.encode())
    assert compose({"byte_cap": size})[1] == []
    assert len(compose({"byte_cap": size - 1})[1]) == 1


def test_a_persona_over_the_cap_is_kept_whole(compose, write):
    write("agents/a/instructions.prepend.md", "p" * 5000)
    assert "p" * 5000 in compose({"byte_cap": 1000})[0].document


def test_an_edit_applies_at_the_next_start_and_nothing_unchanged_is_rewritten(compose, write, skill):
    skill("common", "s")
    context, _ = compose()
    written = [context.document_path, context.skills_dir, context.skills_dir / "s", context.memory_dir]
    for path in written:
        os.utime(path, (0, 0), follow_symlinks=False)
    assert compose()[0] == context
    assert {path.lstat().st_mtime for path in written} == {0}
    write("common/AGENTS.md", "edited")
    compose()
    assert "edited" in context.document_path.read_text()


def test_sessions_that_start_at_once_get_the_same_context(compose, skill):
    for n in range(10):
        (skill("common", f"mended-{n}", "Fixes #1") / "more.md").touch()
    for n in range(30):
        skill("common", f"s{n}")
    with ThreadPoolExecutor(6) as pool:
        [context] = {context for context, _ in pool.map(lambda _: compose(), range(6))}
    assert len(list(context.skills_dir.iterdir())) == 40
    assert sorted(path.name for path in context.document_path.parent.iterdir()) == ["AGENTS.md", "skills"]


def test_what_cannot_be_read_is_reported_and_the_rest_arrives(compose, write, home, tmp_path):
    write("agents/a/AGENTS.md", "arrives")
    (home / "common").symlink_to("common")
    write("classes/C/AGENTS.md", "text".encode("utf-16"))
    (home / "agents/a/instructions.prepend.md").symlink_to("gone")
    folders = [str(tmp_path / "missing"), str(write(tmp_path / "file", ""))]
    context, faults = compose(agent_class="C", include_directories=folders)
    assert "arrives" in context.document
    assert context.directories == ()
    assert [fault.reason for fault in faults] == [
        "It is a symlink loop.",
        "No such file or directory.",
        "It is not a folder.",
        "It is not UTF-8 text.",
        "No such file or directory.",
    ]


def test_a_file_in_another_encoding_arrives_with_a_report(compose, write):
    path = write("common/AGENTS.md", "Greet Zoë by name.".encode("latin-1"))
    context, [fault] = compose()
    assert "by name." in context.document
    assert (fault.path, fault.reason) == (str(path), "Some characters are lost. Save it as UTF-8.")


@pytest.mark.parametrize(("path", "name"), [("common/agents.md", "AGENTS.md"), ("classes/coder/AGENTS.md", "Coder")])
def test_a_name_in_another_letter_case_arrives_or_is_reported(compose, write, path, name):
    write(path, "a rule")
    context, faults = compose(agent_class="Coder")
    reasons = [] if "a rule" in context.document else [f"Its letter case differs. Rename it to {name}."]
    assert [fault.reason for fault in faults] == reasons


def test_an_unreadable_root_is_reported(compose, write):
    root = write("common/AGENTS.md", "text").parent
    root.chmod(0)
    if os.access(root, os.R_OK):
        pytest.skip("root reads everything")
    _, faults = compose()
    root.chmod(0o700)
    assert {fault.reason for fault in faults} == {"Permission denied."}


def test_a_home_that_cannot_be_written_is_a_storage_error(compose, write):
    write("run", "in the way")
    with pytest.raises(HostlerError) as refusal:
        compose()
    assert refusal.value.data.type == "storage"


def test_memory_is_scaffolded_only_where_it_is_missing(compose, write):
    index = write("agents/a/memory/index.md", "- Likes tea")
    context, _ = compose()
    assert index.read_text() == "- Likes tea"
    assert "- Likes tea" in context.document
    assert str(context.memory_dir) in context.document
    guide = context.memory_dir / "system/README.md"
    assert "index.md" in guide.read_text()
    guide.write_text("mine")
    index.unlink()
    compose()
    assert (guide.read_text(), index.is_file()) == ("mine", True)
