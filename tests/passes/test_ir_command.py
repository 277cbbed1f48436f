from simtdbg.cli.main import main


def listing(tmp_path, capsys, source, *options):
    (tmp_path / "test.cu").write_text(source)
    status = main(["ir", str(tmp_path / "test.cu"), *options])
    return status, capsys.readouterr()


def test_instructions_follow_their_line(tmp_path, capsys):
    status, output = listing(tmp_path, capsys, "__global__ void k(int *p) {\n\tp[1] = 7; // \x1b[2J\n}\n")
    lines = [" ".join(line.split()) for line in output.out.splitlines()]
    assert status == 0
    assert lines[lines.index("2 | p[1] = 7; // ?[2J") + 1] == "| 1* st.s32 [p + 4], 7"


def test_the_library_is_shown_on_request(tmp_path, capsys):
    source = "int main() { cudaDeviceSynchronize(); }"
    assert "host cudaDeviceSynchronize" not in listing(tmp_path, capsys, source)[1].out
    assert "host cudaDeviceSynchronize" in listing(tmp_path, capsys, source, "--library")[1].out


def test_a_file_with_nothing_to_show(tmp_path, capsys):
    status, output = listing(tmp_path, capsys, "int unused;")
    assert status == 2
    assert "no main()" in output.err
