import pytest

from rocsmith.build.sources import copy_tree
from rocsmith.errors import BuildError, UsageError
from rocsmith.lock.stack import LockedStack
from rocsmith.spec.project import Project
from rocsmith.spec.working_tree import WorkingTree
from tests.apps.sample_projects import commit, describe, git, write


def tree_of(folder, *patterns):
    return WorkingTree.of(folder, "demo", patterns or ["."])


@pytest.fixture
def repository(tmp_path):
    write(tmp_path, {"src/a.c": "a", "src/b.c": "b", ".gitignore": "*.secret\n"})
    commit(tmp_path)
    return tmp_path


def test_a_tree_has_the_files_that_git_tracks_or_would_add(repository):
    write(repository, {"src/new file é.c": "", "token.secret": ""})
    (repository / "src/b.c").unlink()
    assert list(tree_of(repository).files) == [".gitignore", "src/a.c", "src/new file é.c"]


@pytest.mark.parametrize("in_git", [True, False])
def test_the_folders_of_tools_are_no_sources(tmp_path, in_git):
    write(tmp_path, {"a.c": ""})
    if in_git:
        commit(tmp_path)
    marks = ("dist/.rocsmith-files.json", "out/CMakeCache.txt", ".venv/pyvenv.cfg", "home/.in-use")
    write(tmp_path, {**dict.fromkeys(marks, ""), "dist/deep/a.deb": "", "lockfiles/a.lock": ""})
    assert list(tree_of(tmp_path).files) == ["a.c"]
    assert not tree_of(tmp_path).is_modified


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: (folder / "src/a.c").write_text("edited"),
        lambda folder: (folder / "src/a.c").unlink(),
        lambda folder: (folder / "src/a.c").chmod(0o755),
        lambda folder: (folder / "src/c.c").touch(),
        lambda folder: git(folder, "mv", "src/a.c", "src/z.c"),
    ],
)
def test_every_kind_of_change_is_uncommitted_and_gives_another_hash(repository, change):
    before = tree_of(repository)
    change(repository)
    assert not before.is_modified
    assert tree_of(repository).is_modified
    assert tree_of(repository).sha256 != before.sha256


def test_a_project_in_a_folder_of_a_repository_sees_only_its_own_changes(repository):
    write(repository, {"notes.txt": ""})
    tree = tree_of(repository / "src")
    assert list(tree.files) == ["a.c", "b.c"]
    assert tree.commit == git(repository, "rev-parse", "HEAD")
    assert not tree.is_modified


def test_a_project_that_its_repository_ignores_is_a_plain_folder(repository):
    write(repository, {"unpacked.secret/a.c": ""})
    assert list(tree_of(repository / "unpacked.secret").files) == ["a.c"]


def test_a_submodule_is_part_of_the_tree(repository, tmp_path_factory):
    write(other := tmp_path_factory.mktemp("other"), {"lib.h": ""})
    commit(other)
    git(repository, "-c", "protocol.file.allow=always", "submodule", "add", str(other), "ext")
    commit(repository)
    assert "ext/lib.h" in tree_of(repository).files
    (repository / "ext/lib.h").write_text("edited")
    assert tree_of(repository).is_modified


def test_a_repository_that_git_cannot_read_is_not_taken_whole(repository):
    (repository / ".git/index").write_text("damaged")
    with pytest.raises(UsageError, match="git cannot list"):
        tree_of(repository)


def test_a_link_is_copied_as_a_link_and_never_followed(repository, tmp_path_factory):
    (repository / "outside").symlink_to("/etc")
    copy_tree(copy := tmp_path_factory.mktemp("copy"), tree_of(repository), epoch=0)
    assert str((copy / "outside").readlink()) == "/etc"


def test_a_file_that_changes_after_it_was_read_is_refused(repository, tmp_path_factory):
    tree = tree_of(repository)
    (repository / "src/a.c").write_text("edited")
    with pytest.raises(BuildError, match=r"src/a\.c changed"):
        copy_tree(tmp_path_factory.mktemp("copy"), tree, epoch=0)


@pytest.mark.parametrize("entry", ["src", "src/", "./src", "src/*.c", "**/*.c"])
def test_a_folder_or_a_glob_among_the_files_needs_no_lock_after_an_edit(repository, entry):
    describe(repository, "demo", source={"files": [entry]})
    (repository / "src/a.c").write_text("edited")
    stack = LockedStack.of(Project(repository), "demo")
    assert list(stack.spec.trees["demo"].files) == ["src/a.c", "src/b.c"]


def test_a_pattern_that_takes_no_file_is_named(repository):
    with pytest.raises(UsageError, match=r"has no file in src/\*\.hip"):
        describe(repository, "demo", source={"tree": ["src/*.hip"]})
