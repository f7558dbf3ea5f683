import subprocess
import sys

PROGRAM = "import logging; logging.basicConfig(level='INFO'); from ato.corpus.tokens import tokenise; tokenise(['a'])"


def test_compiling_is_announced_once_and_not_done_again(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    runs = [subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True) for _ in "12"]
    assert [run.stderr.count("Compiling") for run in runs] == [1, 0]
