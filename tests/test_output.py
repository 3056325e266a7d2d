import pytest

from pgrfast.errors import OutputError
from pgrfast.output import atomic_file, atomic_folder


def write_results(path, force=False, inputs=(), text="new", fail=False):
    with atomic_folder(path, force, inputs) as folder:
        (folder / "table.csv").write_text(text)
        (folder / "run.json").write_text(text)
        if fail:
            raise KeyboardInterrupt


def contents(folder):
    return {path.name: path.is_file() and path.read_text() for path in folder.iterdir()}


def test_an_interrupted_folder_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        write_results(tmp_path / "a" / "out", fail=True)
    assert contents(tmp_path) == {}


def test_results_are_replaced_only_with_force_and_other_files_stay(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write_results(tmp_path, text="old")
    with pytest.raises(OutputError, match="--force"):
        write_results(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        write_results(tmp_path, force=True, fail=True)
    assert contents(tmp_path) == {"notes.txt": "mine", "table.csv": "old", "run.json": "old"}
    write_results(tmp_path, force=True)
    assert contents(tmp_path) == {"notes.txt": "mine", "table.csv": "new", "run.json": "new"}


def test_an_input_is_never_replaced(tmp_path):
    passport = tmp_path / "table.csv"
    passport.write_text("mine")
    with pytest.raises(OutputError, match="inputs"):
        write_results(tmp_path, force=True, inputs=[passport])
    with pytest.raises(OutputError, match="inputs"), atomic_file(passport, True, [passport]):
        pass
    assert contents(tmp_path) == {"table.csv": "mine"}


def test_an_impossible_place_is_refused_before_the_work(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match="cannot be written"):
        atomic_file(tmp_path / "file" / "out.npy", False).__enter__()
    with pytest.raises(OutputError, match="is a file"):
        atomic_folder(tmp_path / "file", True).__enter__()
