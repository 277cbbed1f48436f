import re

import pytest

from simtdbg.base.errors import UsageError
from simtdbg.devices.catalog import builtin_devices, load_device

BASED = 'format = 1\nbase = "gf100"\n'


def load(tmp_path, content):
    path = tmp_path / "mine.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_device(str(path))


def test_builtin_devices():
    devices = builtin_devices()
    assert len(devices) == 11
    assert {device.id for device in devices if device.warp_size == 64} == {"r600", "mi250x"}
    for device in devices:
        major, minor = device.compute_capability or (0, 0)
        assert device.independent_threads == (major >= 7)
        assert not major or device.cuda_arch == major * 100 + minor * 10


def test_unconfirmed_values_are_marked():
    assert load_device("h100").is_unconfirmed("latency.sfu")
    assert not load_device("h100").is_unconfirmed("latency.alu")
    assert load_device("gm204").is_unconfirmed("latency.alu")


def test_a_file_changes_only_what_it_names(tmp_path):
    text = "\ufeff# 私の GPU\n" + BASED + "sms = 2\n[latency]\n\talu = 24\n"
    device = load(tmp_path, text.replace("\n", "\r\n"))
    assert (device.id, device.sms, device.latency.alu, device.latency.shared) == ("mine", 2, 24, 52)


def test_names_cannot_drive_the_terminal(tmp_path):
    assert load(tmp_path, BASED + r'name = "a\u001b[2J\nb"').name == "a?[2J b"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "'format' is missing"),
        ("format = 2", "reads format 1"),
        ("format = 1", "'cuda_arch' is missing"),
        ("format = ", "is not TOML"),
        (b"\xff\xfe", "is not TOML in UTF-8"),
        ("a = " + "[" * 5000, "is not TOML"),
        ('format = 1\nbase = "x"', "'base' must be one of"),
        (BASED + "smss = 2", "did you mean 'sms'?"),
        (BASED + "sms = 0", "'sms' must be from 1 to 1024; it is 0"),
        (BASED + "sms = true", "must be a whole number"),
        (BASED + "clock_mhz = nan", "'clock_mhz' must be from"),
        (BASED + "warp_size = 48", "a power of two from 32 to 64"),
        (BASED + "latency = 3", "must be a table"),
        (BASED + "max_block_dims = [1, 2]", "must have 3 values"),
        (BASED + 'lacks = ["wings"]', "'lacks[0]' must be one of"),
        (BASED + "warps_per_sm = 2", "'threads_per_block' (1024) cannot exceed"),
        (BASED + 'unconfirmed = ["latency.allu"]', "did you mean 'latency.alu'?"),
        ('format = 1\nbase = "g80"\n[global_memory]\nl2_bytes = 4096', "'latency.l2' is missing"),
    ],
)
def test_bad_files(tmp_path, content, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        load(tmp_path, content)


def test_unknown_devices(tmp_path):
    with pytest.raises(UsageError, match="use g80, r600"):
        load_device("h101")
    with pytest.raises(UsageError, match="cannot read"):
        load_device(str(tmp_path / "absent.toml"))
