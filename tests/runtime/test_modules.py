"""The driver API, NVRTC, nvJitLink and `dlopen`."""

import re
import shutil

import pytest

import simtdbg
from simtdbg.base.errors import UnsupportedError
from simtdbg.frontends.cuda.library import HEADERS, library_index
from tests.support import compile_source, run_source, start

PTX = """
.version 8.0
.target sm_80
.address_size 64
.global .align 4 .u32 amount = 5;
.visible .entry add(.param .u32 first, .param .u64 values) {
    .reg .b32 %r<4>; .reg .b64 %rd<3>;
    ld.param.u32 %r0, [first]; ld.param.u64 %rd0, [values];
    mov.u32 %r1, %tid.x; add.u32 %r1, %r1, %r0; mad.wide.u32 %rd1, %r1, 4, %rd0;
    ld.global.u32 %r2, [amount];
    red.global.add.u32 [%rd1], %r2;
}
"""
MAIN = r"""
#include <cstdio>
#include <cuda.h>
#include <nvrtc.h>
#define OK(call) if (int status = call) return printf("line %%d: %%d", __LINE__, status), 1;
int main() {
    CUdevice device; CUcontext context; CUmodule module; CUfunction function; CUdeviceptr data;
    int host[4], first = 0;
    void *arguments[] = {&first, &data};
    OK(cuInit(0)) OK(cuDeviceGet(&device, 0)) OK(cuCtxCreate(&context, 0, 0, device))
    OK(cuMemAlloc(&data, sizeof host)) OK(cuMemsetD32(data, 0x100, 4))
    %s
    OK(cuMemcpyDtoH(host, data, sizeof host)) OK(cuCtxDestroy(context))
    printf("%%d %%d", host[0], host[3]);
}
"""
LOAD = f'OK(cuModuleLoadData(&module, R"ptx({PTX})ptx")) OK(cuModuleGetFunction(&function, module, "add"))'
LAUNCH = "OK(cuLaunchKernel(function, 1, 1, 1, 4, 1, 1, 0, 0, arguments, 0))"


def run(body):
    return simtdbg.compile(MAIN % body).run()


def test_a_module_of_ptx_with_a_variable_and_packed_arguments():
    result = run(f"""{LOAD} {LAUNCH}
        CUdeviceptr amount; size_t size; int more = 100;
        OK(cuModuleGetGlobal(&amount, &size, module, "amount")) OK(cuMemcpyHtoD(amount, &more, size))
        struct {{ int first; CUdeviceptr values; }} packed = {{3, data}}; size = sizeof packed;
        void *extra[] = {{CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, 0}};
        OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, 0, extra)) OK(cuModuleUnload(module))""")
    assert (result.stdout, result.findings) == ("261 361", [])


def test_a_loaded_kernel_is_checked():
    (finding,) = run(f"{LOAD} first = 1; {LAUNCH}").findings
    assert (finding.kind, finding.kernel, finding.sites[0].line) == ("out-of-bounds", "add", 11)


def test_the_debugger_stops_in_a_loaded_kernel_in_each_run(capsys):
    program = simtdbg.compile(MAIN % f"{LOAD}\n{LAUNCH}")
    launch = (MAIN % f"{LOAD}\n@").partition("@")[0].count("\n") + 1
    commands = [
        f"break {launch}",
        "run",
        "break add",
        "continue",
        "run",
        "delete 1",
        "continue",
        "advance 10",
    ]
    simtdbg.debug(program, commands=[*commands, "cuda thread 2", "print %r1 + 40"], batch=True)
    assert "$1 = 42" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("call", "name"),
    [
        ('cuModuleLoadData(&module, ".version 8.0 nonsense")', "INVALID_PTX"),
        ('cuModuleLoad(&module, "absent.ptx")', "FILE_NOT_FOUND"),
        ('cuModuleGetFunction(&function, module, "other")', "NOT_FOUND"),
        ("cuLaunchKernel(function, 0, 1, 1, 4, 1, 1, 0, 0, arguments, 0)", "INVALID_VALUE"),
    ],
)
def test_failures_have_the_drivers_statuses(call, name):
    result = run(f'{LOAD} const char *name; cuGetErrorName({call}, &name); printf("%s ", name);')
    assert (result.stdout, result.findings) == (f"CUDA_ERROR_{name} 256 256", [])


def test_nvrtc_with_a_header_an_option_and_a_template():
    result = run(rf"""
        const char *header = "#define TWICE(x) (2 * (x))", *name = "twice.h", *option = "-DMORE=7", *lowered;
        nvrtcProgram program; char image[1000]; size_t size;
        OK(nvrtcCreateProgram(&program, "#include \"twice.h\"\n"
            "template <int N> __global__ void k(int, int *p) {{ p[threadIdx.x] = TWICE(N) + MORE; }}",
            "k.cu", 1, &header, &name))
        OK(nvrtcAddNameExpression(program, "k<10>"))
        printf("%s ", nvrtcGetErrorString(nvrtcCompileProgram(program, 0, 0)));
        OK(nvrtcGetProgramLog(program, image)) printf("%.6s ", image);
        OK(nvrtcCompileProgram(program, 1, &option)) OK(nvrtcGetLoweredName(program, "k<10>", &lowered))
        OK(nvrtcGetPTXSize(program, &size)) OK(size > sizeof image) OK(nvrtcGetPTX(program, image))
        OK(cuModuleLoadData(&module, image)) OK(cuModuleGetFunction(&function, module, lowered))
        OK(nvrtcDestroyProgram(&program)) {LAUNCH}""")
    assert (result.stdout, result.findings) == ("NVRTC_ERROR_COMPILATION k.cu:2 27 27", [])


def test_two_files_of_ptx_are_linked_and_a_bad_one_is_logged():
    head = r".version 8.0\n.target sm_80\n.address_size 64\n"
    caller = head + (
        ".extern .func (.param .b32 r) seven();"
        ".visible .entry k(.param .u64 p) { .reg .b32 %r; .reg .b64 %a; .param .b32 r;"
        "call.uni (r), seven, (); ld.param.b32 %r, [r]; ld.param.u64 %a, [p]; st.u32 [%a], %r; ret; }"
    )
    callee = head + ".visible .func (.param .b32 r) seven() { st.param.b32 [r], 7; ret; }"
    source = f"""#include <cuda.h>
    #include <stdio.h>
    #include <string.h>
    CUlinkState state;
    int add(const char *text) {{
        return cuLinkAddData(state, CU_JIT_INPUT_PTX, (void *)text, strlen(text) + 1, 0, 0, 0, 0);
    }}
    int main() {{
        char log[200]; void *values[] = {{log, (void *)sizeof log}}, *image; size_t size; int *out;
        CUjit_option options[] = {{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES}};
        CUmodule module; CUfunction kernel; void *arguments[] = {{&out}};
        cuLinkCreate(2, options, values, &state);
        printf("%d ", add("{head}.entry bad() {{ jump; }}"));
        printf("%d ", strstr(log, "'jump'") != 0);
        add("{caller}"), add("{callee}");
        cuLinkComplete(state, &image, &size), cuModuleLoadData(&module, image), cuLinkDestroy(state);
        cuModuleGetFunction(&kernel, module, "k"), cudaMallocManaged(&out, 4);
        cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0), cuCtxSynchronize();
        printf("%d", *out);
    }}"""
    assert run_source(source).stdout == "218 1 7"


def test_nvjitlink_links_sources_and_fails_as_the_real_one_does():
    source = r"""#include <cuda.h>
    #include <nvJitLink.h>
    #include <nvrtc.h>
    #include <stdio.h>
    #include <string.h>
    #define SHOW(call) printf("%d ", call)
    nvJitLinkHandle linker; char text[2000]; size_t size;
    void add(const char *source, nvJitLinkInputType type = NVJITLINK_INPUT_LTOIR) {
        nvrtcProgram program; const char *options[] = {"-dlto", "-rdc=true"};
        nvrtcCreateProgram(&program, source, "part.cu", 0, 0, 0), nvrtcCompileProgram(program, 2, options);
        nvrtcGetLTOIRSize(program, &size), nvrtcGetLTOIR(program, text);
        SHOW(nvJitLinkAddData(linker, type, text, size, "part"));
    }
    const char *options[] = {"-lto", "-arch=sm_90", "-what"},
        *callee = "__device__ int f(int x) { return 21 * x; }",
        *caller = "extern __device__ int f(int); extern \"C\" __global__ void k(int *p) { *p = f(2); }";
    int main() {
        SHOW(nvJitLinkCreate(&linker, 1, options)), SHOW(nvJitLinkCreate(&linker, 3, options));
        nvJitLinkCreate(&linker, 1, options + 1), add(caller);
        nvJitLinkCreate(&linker, 2, options), add(caller, NVJITLINK_INPUT_PTX), add(caller);
        SHOW(nvJitLinkComplete(linker)), nvJitLinkGetErrorLog(linker, text), SHOW(!!strstr(text, "f(int)"));
        nvJitLinkCreate(&linker, 2, options), add(caller), add(callee, NVJITLINK_INPUT_ANY);
        SHOW(nvJitLinkGetLinkedCubinSize(linker, &size)), SHOW(nvJitLinkComplete(linker));
        SHOW(nvJitLinkGetLinkedPtxSize(linker, &size)), SHOW(nvJitLinkGetLinkedCubin(linker, text));
        SHOW(nvJitLinkDestroy(&linker)), SHOW(nvJitLinkDestroy(&linker));
        CUmodule module; CUfunction kernel; int *out; void *arguments[] = {&out};
        cuModuleLoadData(&module, text), cuModuleGetFunction(&kernel, module, "k"),
        cudaMallocManaged(&out, 4);
        cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0), cuCtxSynchronize(), printf("%d", *out);
    }"""
    assert run_source(source).stdout == "2 1 6 3 0 4 1 0 0 6 0 3 0 0 3 42"


def test_nvrtc_takes_a_copy_of_the_toolkits_header_for_that_header(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(HEADERS / "cooperative_groups.h", tmp_path)
    kernel = (
        r"#include <cooperative_groups.h>\n__global__ void k() { cooperative_groups::this_thread_block(); }"
    )
    body = f'nvrtcProgram p; nvrtcCreateProgram(&p, "{kernel}", 0, 0, 0, 0); OK(nvrtcCompileProgram(p, 0, 0))'
    assert run(body).stdout == "256 256"


def test_dlopen_stands_in_for_the_driver_and_refuses_the_rest():
    program = compile_source(r"""#include <cuda.h>
    #include <dlfcn.h>
    #include <stdio.h>
    int main(int count, char **words) {
        void *driver = dlopen(words[1], RTLD_NOW), *destroy;
        CUcontext context, current; CUdeviceptr data;
        ((CUresult(*)(CUcontext *, unsigned, CUdevice))dlsym(driver, "cuCtxCreate_v2"))(&context, 0, 0);
        cuCtxGetCurrent(&current), printf("%d %d ", current == context, !dlsym(driver, "other"));
        printf("%s ", dlerror()), printf("%d ", !dlerror());
        printf("%d ", ((decltype(&cuMemAlloc))dlsym(driver, words[2]))(&data, 4));
        auto find = (decltype(&cuGetProcAddress))dlsym(driver, "cuGetProcAddress_v2");
        find("cuMemFree", &destroy, 12000, 0, 0);
        printf("%d ", ((decltype(&cuMemFree))destroy)(data)), printf("%d ", dlclose(driver));
        printf("%d", dlclose(driver));
    }""")
    good = start(program, args=["/usr/lib/libcuda.so.1", "cuMemAlloc_v2"], checks=True)
    assert good.execution.finish() and not good.faults
    assert good.stdout == "1 1 libcuda.so: undefined symbol: other 1 0 0 0 -1"
    for args, line, name in (
        (["libm.so.6", ""], 5, "libm.so.6"),
        (["libcuda.so", "cuMemAlloc"], 10, "cuMemAlloc"),
    ):
        with pytest.raises(UnsupportedError, match=f"'{name}'") as refusal:
            start(program, args=args).execution.finish()
        assert refusal.value.span.line == line


def test_dlsym_finds_every_function_of_the_driver_and_of_nvrtc():
    index, table = library_index(), (HEADERS.parent / "library/cuda/dynamic_loading.h").read_text()
    names = {name for name in index.namespaces[""] if re.match("(cu|nvrtc)[A-Z]", name)}
    own = {
        name for name in names if re.search("driver|nvrtc", index.file_of(index.namespaces[""][name][0]).name)
    }
    assert own - set(re.findall(r"[a-zA-Z0-9]+", table)) == {"nvrtcResult", "nvrtcProgram"}  # types
