//! What to tell the user when a program does not compile, or lacks a kernel.

use std::collections::BTreeSet;
use std::path::Path;

use super::inputs::Inputs;
use super::{Nvrtc, library, symbol};

/// One line that names the fix, for the failures that porting brings.
pub(super) fn for_log(log: &str, nvrtc: &Nvrtc) -> Option<String> {
    let quoted_after = |words: &'static str| {
        log.split(words).skip(1).filter_map(|rest| rest.trim_start().split('"').nth(1))
    };
    if let Some(header) = quoted_after("open source file").next() {
        // An error starts with the file that it is in.
        let line = log.lines().find(|line| line.contains("open source file"))?;
        let includer = Path::new(line.split('(').next()?);
        if let Some(theirs) =
            nvrtc.header_folders().iter().rev().find_map(|f| includer.strip_prefix(f).ok())
            && !header.starts_with("crt/")
            && !header.starts_with("nv/")
        {
            let theirs = theirs.display();
            return Some(format!(
                "NVIDIA's {theirs} is for host code: delete the #include that brings it in."
            ));
        }
        return Some(for_missing_header(header, nvrtc));
    }
    if log.contains("texture is not a template") || log.contains("surface is not a template") {
        let fix = "CUDA 12 removed texture and surface references: pass a cudaTextureObject_t or a \
                   cudaSurfaceObject_t as a parameter.";
        return Some(fix.to_owned());
    }
    let is_host_call = |name: &str| {
        let starts = ["cuda", "checkCuda", "getLastCuda", "findCuda", "sdk", "StopWatch"];
        starts.iter().any(|start| name.starts_with(start))
            || ["exit", "fprintf", "stderr", "FILE", "rand"].contains(&name)
    };
    let signs = ["__host__ function", "<<<", "std::cout", "std::vector", "std::string"];
    let has_host_code =
        signs.iter().any(|sign| log.contains(sign)) || quoted_after("identifier").any(is_host_call);
    let fix = "The file holds host code, and NVRTC compiles device code alone: delete main and each \
               function that calls CUDA or launches a kernel, or put them in #ifndef __CUDACC_RTC__.";
    has_host_code
        .then(|| fix.to_owned())
        .or_else(|| quoted_after("identifier").find_map(for_undefined))
}

/// nvcc includes these headers unasked, so kernels often leave them out.
fn for_undefined(name: &str) -> Option<String> {
    let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let header = match name {
        "uint" | "ushort" | "ulong" => "stdlib.h",
        "INFINITY" | "NAN" | "HUGE_VAL" | "HUGE_VALF" => "math.h",
        _ if starts(&["M_PI", "M_SQRT", "M_LN", "M_LOG"]) => "math.h",
        _ if starts(&["FLT_", "DBL_"]) => "float.h",
        _ if starts(&["INT_M", "UINT_M", "SHRT_M", "USHRT_M", "UCHAR_M", "LONG_M"]) => "limits.h",
        _ if starts(&["int", "uint"]) && name.ends_with("_t") => "stdint.h",
        _ => return None,
    };
    Some(format!(
        "Unlike nvcc, NVRTC includes nothing unasked: add #include <{header}> for {name}."
    ))
}

fn for_missing_header(header: &str, nvrtc: &Nvrtc) -> String {
    if header.starts_with("curand") {
        return format!(
            "{header} is cuRAND's: install that, and give its folder as .option(\"-Ifolder\")."
        );
    }
    if ["array", "complex", "limits", "tuple", "type_traits", "utility"].contains(&header) {
        return format!(
            "NVRTC has no <{header}>: use <cuda/std/{header}>, and namespace cuda::std."
        );
    }
    let nvidia =
        ["cuda", "cub/", "cooperative_groups", "cuComplex", "device_", "vector_", "thrust/"];
    let is_nvidias = nvidia.iter().any(|start| header.starts_with(start))
        || ["math_constants.h", "mma.h"].contains(&header);
    // Their headers include each other, so one of those may be what is missing.
    if header.starts_with("crt/") || header.starts_with("nv/") || is_nvidias {
        let fetch = library::headers_advice(nvrtc.version().major);
        return format!("{header} was not found among the headers of {nvrtc}: {fetch}.");
    }
    format!(
        "{header} was not found. If only host code needs it, delete its #include. Otherwise put it \
         beside the file of Program::from_file, or give its text to Program::header."
    )
}

/// The name and the compiler's complaint, if the first error is in a name that we asked for.
pub(super) fn bad_name(log: &str) -> Option<(&str, &str)> {
    let mut lines = log.lines().skip_while(|line| !line.contains(": error: "));
    let (_, complaint) = lines.next()?.strip_prefix("__nv_name_map")?.split_once(": error: ")?;
    let name = lines.find_map(|line| line.split_once("nv_mangled_name"));
    let expression = name.map_or("", |(_, expression)| expression.trim());
    // The expressions for a kernel's parameters have its name inside.
    let inside =
        expression.split_once("Nth_<decltype(").and_then(|(_, rest)| rest.rsplit_once("), "));
    Some((inside.map_or(expression, |(name, _)| name), complaint))
}

/// The kernels in a program's `ptx`, and those in its source that yield no code until they are named.
pub(super) fn kernel_names(inputs: &Inputs, ptx: &str) -> String {
    let symbols = ptx.split(".entry ").skip(1).filter_map(|entry| entry.split('(').next());
    let mut names: BTreeSet<String> = symbols.map(plain_name).collect();
    let texts = inputs.headers.iter().chain([&inputs.main]).map(|source| &source.text);
    for text in texts.chain(inputs.files.values()) {
        let code: Vec<&str> = text.lines().filter_map(|line| line.split("//").next()).collect();
        names.extend(code.join(" ").split([';', '{', '}']).filter_map(dormant_kernel));
    }
    if names.is_empty() { "none".to_owned() } else { Vec::from_iter(names).join(", ") }
}

/// The name of the template or `static` kernel that `declaration` declares, if it does.
fn dormant_kernel(declaration: &str) -> Option<String> {
    let (before, after) = declaration.split_once("__global__")?;
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut words =
        after.split('(').filter_map(|part| part.trim_end().rsplit(|c| !is_in_name(c)).next());
    let name = words.find(|word| !word.starts_with("__"))?;
    match before.contains("template") {
        true => Some(format!("{name}<...>")),
        false => declaration.contains("static ").then(|| name.to_owned()),
    }
}

fn plain_name(symbol: &str) -> String {
    symbol.strip_prefix("_Z").map_or_else(|| symbol.to_owned(), symbol::leading_name)
}
