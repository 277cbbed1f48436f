"""Device files, command lines and debugger commands, a little wrong or very wrong."""

import re

from simtdbg.devices.catalog import BUILTIN_IDS
from tests.robustness.cases import CONFINED, MAX_STEPS, ROOT, SMALL_PROGRAM, STDIN, Case
from tests.robustness.sources import NUMBERS, mutate, mutate_gently, programs

COUNTS = [
    str(count) for count in (0, 1, 2, 3, 7, 16, 33, 48, 64, 128, 1000, 4096, 1 << 20, 1 << 31, 1 << 62, -1)
]
FACTORS = [0, 0.1, 0.5, 0.75, 2, 3, 16, 1000]
ODD_VALUES = [
    "true",
    "false",
    "1.5",
    "1e-300",
    "1e308",
    "nan",
    "inf",
    '""',
    '"\\u001b[2J"',
    "[]",
    "[1]",
    "{}",
]
ODD_VALUES += ["[0, 0, 0]", "[1, 1, 1]", "[64, 64, 64]", "[[1]]", "1979-05-27", "9" * 5000]


def device_file(random):
    lines = (ROOT / f"simtdbg/devices/models/{random.choice(BUILTIN_IDS)}.toml").read_text().split("\n")
    for _ in range(random.choice([1, 1, 2])):
        at = random.choice([at for at, line in enumerate(lines) if re.match(r"\w+ = ", line)])
        line = lines[at]
        scaled = re.sub(
            r"\b\d[\d_]{0,20}\b", lambda old: str(int(int(old[0]) * random.choice(FACTORS)) or 1), line
        )
        counted, odd = (f"{line.split()[0]} = {random.choice(values)}" for values in (COUNTS, ODD_VALUES))
        lines[at] = random.choices([scaled, counted, odd, "", mutate(random, line)], [8, 8, 2, 1, 1])[0]
    program = ["a.cu", *CONFINED]
    words = random.choice(
        [["devices"], ["occupancy"], ["check", *program], ["profile", *program], ["profile", *program]]
    )
    return Case([*words, "--device", "a.toml"], {"a.toml": "\n".join(lines), "a.cu": SMALL_PROGRAM})


LAUNCH = "sum<<<2, 64, 0>>>(arange(128), zeros(2), {1, {2, 3}})"
ODD_WORDS = [
    "",
    " ",
    "x",
    "1.5",
    "nan",
    "1e308",
    "=",
    "A(",
    "A=/*",
    "é",
    "\udcff",
    "\x1b[2J",
    ".",
    "a.cu",
    "9" * 30,
]
PROGRAM_FLAGS = ["-I", "-D", "-U", "--sms", "--registers", "--seed", "--timeout"]
FLAGS = {
    "run": PROGRAM_FLAGS,
    "ir": PROGRAM_FLAGS,
    "check": [*PROGRAM_FLAGS, "--json"],
    "profile": [*PROGRAM_FLAGS, "--json", "--baseline", "--timeline", "--detail"],
    "occupancy": ["--device", "--threads", "--registers", "--shared", "--json"],
    "devices": ["--device", "--json"],
}


def command_line(random):
    command = random.choice(list(FLAGS))
    words = [command]
    if "-I" in FLAGS[command]:
        words += ["a.cu", *CONFINED, "--schedule", "random"]
        if random.random() < 0.5:
            return Case(
                [*words, "--launch", mutate(random, LAUNCH).replace("\0", "")], {"a.cu": SMALL_PROGRAM}
            )
    for flag in random.choices(FLAGS[command], k=random.randint(1, 2)):
        words += [flag, random.choice(random.choice([COUNTS, COUNTS, ODD_WORDS]))]
    return Case(words, {"a.cu": SMALL_PROGRAM})


MOVES = """run|continue|step|next|stepi|finish|until|split|reconverge|rs|rn|rsi|rc
    |reverse-finish|reverse-split|next {n}|stepi {n}|rsi {n}|advance {place}|start|start kernel
    |reload|bookmark b|goto b|goto step {n}|goto finding {n}|goto finding 1 other
    |goto write {value}|device g80|device mi250x|focus|host|up|down|frame {n}
    |cuda block {n} thread {n}|cuda thread (1,{n},0)|cuda sm {n} warp {n} lane {n}|cuda lane {n}
    |cuda warp {n}|cuda kernel {n}|cuda block 1|"""
STOPS = """break {place}|tbreak {place}|break {place} if {value}|clear {place}|break {event}
    |catch {event} if {value}|watch {value}|rwatch {value}|awatch {value}|condition {n} {value}
    |ignore {n} {n}|enable {n}|disable {n}|delete|delete {n}|set breakpoints all-warps
    |set cuda break_on_launch application|set cuda api_failures stop"""
LOOKS = """print {value}|print/{format} {value}|print {value}@{n}|lanes/{format} {value}
    |lanes {value}|ptype {value}|display {value}|undisplay {n}|x/{n}{format}w {value}
    |x/s {value}|backtrace|list|list {place}|disassemble|who {value}|set var {value} = {value}
    |set var {value} = {n}|help {event}|echo {value}|info {topic}|x/{n}i {value}|display/i $pc
    |set print elements {n}|info line {place}|info cuda threads lane {n} breakpoint {n}
    |info locals|backtrace full"""
FIELDS = {
    "n": ["0", "1", "1", "1", "2", "2", "3", "5", "40", "700", "-1", "99999999999999999999", "²", ""],
    "place": [
        "sum",
        "main",
        "steps",
        "a.cu:14",
        "6",
        "11",
        "14",
        "17",
        "18",
        "28",
        "30",
        "0",
        "99",
        "b.cu:1",
        ":",
    ],
    "event": ["divergence", "conflict", "uncoalesced", "barrier", "nan", "launch", "finding"],
    "format": "xdutcfsoaiq",
    "topic": [
        *"locals args registers divergence findings occupancy breakpoints display".split(),
        *"frame threads source line functions stack".split(),
        *(f"cuda {topic}" for topic in "devices sms warps lanes kernels blocks threads barriers".split()),
    ],
    "value": """tid partial partial[tid] partial[3] partial[tid+99] in *in out[0] out[1] pair
        pair.value colour n i stride values values[1] name *name offsets SCALE threadIdx $mask
        $taken $laneid $1 $ &tid steps steps(9) sum tid==3 1/0 *(int*)0 *(char*)~0ul (Pair*)in
        *(Pair*)in tid++ (void)0 Pair malloc(1) exit(1)""".split(),
}


def _fields_for(program):
    """Its own lines, functions, names and subscripts."""
    code = re.sub(r"//.*|#.*", "", program)
    names = re.findall(r"\b[A-Za-z_]\w*(?:\[[^][;]*\]|\.\w+)*", code)
    lines = [str(number) for number, line in enumerate(code.split("\n"), 1) if ";" in line]
    places = [*lines, *re.findall(r"(\w+)\(.*\)\s*\{", code)]
    return FIELDS | {"value": [*names, *names, *(f"*{name}" for name in names)], "place": places}


def debugger_commands(random):
    def fill(field):
        return random.choice(NUMBERS if random.random() < 0.05 else fields[field[1]])

    def line():
        form = random.choice(random.choice([MOVES, MOVES, STOPS, LOOKS, LOOKS]).split("|")).strip()
        text = re.sub(r"\{(\w+)\}", fill, form)
        return mutate(random, text) if random.random() < 0.1 else text

    program = random.choice([SMALL_PROGRAM, mutate_gently(random, random.choice(programs()))])
    fields = FIELDS if program is SMALL_PROGRAM else _fields_for(program)
    opening = random.choice(
        ["", "start", "start kernel", *[f"break {random.choice(fields['place'])}\nrun"] * 2]
    )
    script = "\n".join([opening, *(line() for _ in range(30))]) + "\n"
    words = ["debug", "a.cu", "--no-tui", *CONFINED]
    # These ask for any amount of work, in each of many commands. Then it is the limits that must hold.
    if re.search(r"^\W*(next|step|r[sn]|fin|split).*\d{3}", script, re.MULTILINE):
        words += ["--timeout", "2"]
    if "for (;;)" in program:
        words += ["--max-steps", str(MAX_STEPS // 20)]
    return Case(words, {STDIN: script, "a.cu": program})
