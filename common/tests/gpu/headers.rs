//! Other people's kernels, with the headers that they include.

use std::fs;

use common::gpu::{Target, Unsigned};

use super::*;

fn compile(program: Program) -> common::Result<String> {
    Ok(program.compile(Target::Ptx(75))?.log)
}

fn including(headers: &str, code: &str) -> Program {
    let includes: String = headers.split(' ').map(|name| format!("#include <{name}>\n")).collect();
    Program::new("a.cu", includes + code)
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_has_each_standard_header_in_both_spellings() -> Result<()> {
    let uses = [
        (
            "stdint",
            "static_assert(sizeof(std::uint16_t) == 2 && INT64_MIN < 0 && UINT32_MAX + 1 == 0)",
        ),
        (
            "stddef",
            "struct S { char a; double b; }; static_assert(offsetof(S, b) == std::size_t(8))",
        ),
        (
            "limits",
            "static_assert(INT_MAX == ~0u / 2 && LONG_MAX == ~0ul / 2 && SHRT_MIN == -32768)",
        ),
        ("float", "static_assert(1 + FLT_EPSILON == 1.00000012f && FLT_MAX == 3.40282347e38f)"),
        (
            "math",
            "static_assert(M_PI == 3.141592653589793 && INFINITY > 1e38f); *x = std::sqrt(2) + pow(2, *x)",
        ),
        ("stdio", "std::printf(\"%f\", *x)"),
        ("stdlib", "uint n = std::abs(-1); free(malloc(n))"),
        ("string", "std::memset(x, 0, 4)"),
        ("assert", "assert(*x)"),
    ];
    for (name, statement) in uses {
        let kernel = format!("__global__ void k(float *x) {{ {statement}; }}");
        for header in [format!("{name}.h"), format!("c{name}")] {
            assert_eq!(compile(including(&header, &kernel))?, "", "{header}");
        }
    }
    assert_eq!(compile(including("helper_cuda.h", "__device__ uint8_t n = MAX(1, 2);"))?, "");
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_leaves_a_programs_own_names_and_headers_alone() -> Result<()> {
    let own_names = "typedef char uint8_t; const float M_PI = 3; int twice(int n) { return 2 * n; }
        __global__ void k(uint8_t *x) { *x = twice(M_PI); }";
    assert_eq!(compile(Program::new("a.cu", own_names))?, "");
    let own_header =
        including("math.h cmath", "static_assert(M_PI == 3);").header("math.h", "#define M_PI 3");
    assert_eq!(compile(own_header)?, "");
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_finds_nvidias_headers_beside_ours() -> Result<()> {
    let headers = "stdint.h limits.h float.h cuda.h cuda_runtime.h cuda_fp16.h cooperative_groups.h \
                   cub/warp/warp_reduce.cuh";
    let kernel = "__global__ void k(__half *x, uint64_t n) {
        __shared__ cub::WarpReduce<int>::TempStorage storage;
        *x = cub::WarpReduce<int>(storage).Sum(cooperative_groups::this_thread_block().thread_rank());
    }";
    // CUB warns of its own deprecations. A clash with our headers would be a redefinition.
    assert!(!compile(including(headers, kernel))?.contains("redefinition"));
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_a_file_as_windows_saves_it_with_the_files_beside_it() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = |name| folder.path().join("my kernels").join(name);
    fs::create_dir_all(path("parts"))?;
    fs::write(
        path("a.cu"),
        b"\xEF\xBB\xBF#include <b.h> // caf\xE9\r\nstatic_assert(N == 7);\r\n",
    )?;
    fs::write(path("b.h"), "\u{feff}#include \"parts/c.h\"\r\n")?;
    fs::write(path("parts/c.h"), "#include <float.h>")?;
    fs::write(path("float.h"), "#define N 7")?;
    assert_eq!(compile(Program::from_file(path("a.cu"))?)?, "");

    fs::write(path("a.cu"), b"\xFF\xFE/\0/\0")?;
    for (name, words) in [("a.cu", "a.cu: it is binary or UTF-16"), ("none.cu", "none.cu: No such")]
    {
        let message = Program::from_file(path(name)).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_errors_end_with_the_fix() {
    let mistakes = [
        ("#include <vector>", "vector was not found. If only host code needs it, delete"),
        ("#include \"helper_math.h\"", "give its text to Program::header"),
        ("#include <cuda_none.h>", "scripts/fetch_nvrtc.sh"),
        ("__global__ void k() {}\nint main() { k<<<1, 1>>>(); }", "holds host code"),
        ("void run(float *x) { cudaMalloc(&x, 4); }", "holds host code"),
        ("__host__ void run() {}", "holds host code"),
        ("#include <type_traits>", "use <cuda/std/type_traits>"),
        ("#include <cuda_gl_interop.h>", "NVIDIA's cuda_gl_interop.h is for host code"),
        ("__device__ float half_turn = M_PI;", "add #include <math.h> for M_PI"),
        ("__device__ uint8_t byte;", "add #include <stdint.h> for uint8_t"),
        ("texture<float, 2> image;", "pass a cudaTextureObject_t"),
        ("__global__ void k() { oops; }", "nvrtcCompileProgram returned"),
    ];
    for (source, fix) in mistakes {
        let message = compile(Program::new("a.cu", source)).unwrap_err().to_string();
        assert!(message.lines().last().unwrap().contains(fix), "{message}");
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_takes_infinity_as_a_constant_and_integers_as_signed_unless_told() -> Result<()> {
    let source = "constexpr float far = FAR; __constant__ double low = LOW;
        static_assert(far > 3e38f && LOW < -1e308 && sizeof(FAR) == 4 && sizeof(LOW) == 8);
        static_assert(PLAIN - 9 < 0 && SMALL - 9 > 0 && LARGE - 9 > 0 && sizeof(LARGE) == 8);";
    let program = Program::new("a.cu", source)
        .define("FAR", f32::INFINITY)
        .define("LOW", f64::NEG_INFINITY)
        .define("PLAIN", 8_u32)
        .define("SMALL", Unsigned(8_u32))
        .define("LARGE", Unsigned(8_u64));
    assert_eq!(compile(program)?, "");
    Ok(())
}
