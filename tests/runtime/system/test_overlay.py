"""Files go back in time with the rest of a run, and behave as the real ones do under gcc."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from simtdbg.engine import Checkpoints
from simtdbg.runtime.system.images import FileImage
from simtdbg.runtime.system.pages import PAGE_SIZE, PageStore
from tests.support import compile_source, start

# Its argument seeds the operations. It prints every result, and a digest of all that it reads.
RANDOM_OPERATIONS = r"""
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
const char *paths[] = {"small", "large", "new", "link", "folder", "folder/new", "no/folder", "small/x", "",
                       "new/a", "new/a/b"};
const char *modes[] = {"r", "r+", "w", "w+", "a", "a+", "wx"};
unsigned seed;
unsigned pick(unsigned n) { seed = seed * 1103515245u + 12345u; return (seed >> 8) % n; }
char data[150000];
int list(const char *path) {
    DIR *folder = opendir(path);
    if (!folder) return printf("opendir %d\n", errno);
    int sum = 0;
    while (dirent *each = readdir(folder)) sum += each->d_name[0] * each->d_type;
    return printf("%d\n", sum), closedir(folder);
}
int main(int, char **argv) {
    seed = atoi(argv[1]);
    for (int step = 0; step < 40; step++) {
        const char *path = paths[pick(2) ? pick(4) : pick(11)], *mode = modes[pick(7)];
        if (!pick(7)) { printf("%d\n", unlink(path) ? errno : 0); continue; }
        if (!pick(4)) printf("mkdir %s %d\n", path, mkdir(path, 0777) ? errno : 0);
        else if (!pick(4)) printf("rmdir %s %d\n", path, rmdir(path) ? errno : 0);
        if (!list(".") && list(path) == 0 && mode[0] == 'r') continue;
        FILE *file = fopen(path, mode);
        printf("%s %s %d\n", path, mode, file ? 0 : errno);
        if (!file) continue;
        for (int turn = 0; turn < 2; turn++) {
            unsigned size = pick(2) ? pick(20) : pick(sizeof data);
            fseek(file, pick(2) ? pick(20) : pick(sizeof data), SEEK_SET);
            if (pick(2)) {
                memset(data, 'a' + pick(26), size);
                fwrite(data, 1, size, file);
            } else {
                unsigned got = fread(data, 1, size, file), digest = 0;
                for (unsigned at = 0; at < got; at += 1 + at / 50) digest = digest * 31 + data[at];
                printf("%u %u\n", got, digest);
            }
        }
        fclose(file);
    }
}"""


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    if not shutil.which("g++"):
        pytest.skip("needs g++")
    binary = tmp_path_factory.mktemp("native") / "operations"
    subprocess.run(["g++", "-xc++", "-", "-o", binary], input=RANDOM_OPERATIONS.encode(), check=True)
    return binary


@pytest.fixture(scope="module")
def program():
    return compile_source(RANDOM_OPERATIONS)


def furnished(folder):
    (folder / "folder").mkdir(parents=True)
    (folder / "small").write_text("ten bytes.")
    (folder / "large").write_bytes(random.Random(0).randbytes(3 * PAGE_SIZE + 5))
    (folder / "link").symlink_to("large")
    return folder


def listing(folder):
    return {
        path.relative_to(folder): os.readlink(path)
        if path.is_symlink()
        else path.is_dir() or path.read_bytes()
        for path in folder.rglob("*")
    }


def under_gcc(native, seed, folder):
    done = subprocess.run([native, seed], cwd=furnished(folder), capture_output=True, text=True, check=True)
    return done.stdout, listing(folder)


@pytest.mark.parametrize("seed", "12345678")
@pytest.mark.parametrize("rewinds", [False, True])
def test_random_operations_agree_with_gcc(native, program, tmp_path, monkeypatch, seed, rewinds):
    monkeypatch.chdir(furnished(tmp_path / "simulated"))
    run = start(program, args=[seed])
    if rewinds:
        checkpoints, chance = Checkpoints(run.machine), random.Random(seed)
        taken = [checkpoints.take()]
        while not run.machine.ended:
            run.machine.run(3000)
            taken.append(checkpoints.take())
            if chance.random() < 0.3:
                del taken[max(1, len(taken) - 2) :]
                checkpoints.restore(taken[-1])
        checkpoints.restore(taken[0])
    assert run.execution.finish()
    assert (run.stdout, listing(Path())) == under_gcc(native, seed, tmp_path / "real")


@pytest.mark.parametrize(("first", "second"), ["12", "34", "56", "78"])
def test_a_changed_past_leaves_only_its_own_files(native, program, tmp_path, monkeypatch, first, second):
    monkeypatch.chdir(furnished(tmp_path / "simulated"))
    run = start(program, args=[first])
    checkpoints = Checkpoints(run.machine)
    beginning = checkpoints.take()
    assert run.execution.finish()
    checkpoints.restore(beginning)
    run.replace_argument(first, second)
    assert run.execution.finish()
    assert listing(Path()) == under_gcc(native, second, tmp_path / "real")[1]


def test_a_replay_reads_what_the_first_pass_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("input").write_text("7")
    run = start(compile_source('int main() { return fgetc(fopen("input", "r")); }'))
    checkpoints = Checkpoints(run.machine)
    beginning = checkpoints.take()
    assert run.execution.finish()
    Path("input").write_text("8")
    checkpoints.restore(beginning)
    assert run.execution.finish()
    assert (run.status, Path("input").read_text()) == (ord("7"), "8")


def test_rewriting_a_file_reuses_the_space_that_no_checkpoint_needs():
    store = PageStore()
    for _ in range(50):
        image = FileImage(store)
        image.write(0, bytes(4 * PAGE_SIZE))
        image.share()
    assert store.slots <= 8
