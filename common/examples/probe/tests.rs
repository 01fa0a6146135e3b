use super::*;

const CASE: &str = r#"{"shape": "1d", "size": [2], "type": "u8", "channels": 1, "read": "element", "filter": "point", "normalized": false, "texels": [7, 9], "coords": [[1.5], ["-inf"]]}"#;
const ANSWER: &str = "{\"results\":[[9,0,0,0],[7,0,0,0]]}\n";

fn probe(input: impl AsRef<[u8]>) -> Result<String> {
    let mut out = Vec::new();
    answer_lines(input.as_ref(), &mut out, "cases".as_ref(), |line| answer(line, None, false))?;
    Ok(String::from_utf8(out)?)
}

#[test]
fn crlf_a_byte_order_mark_and_blank_lines_change_nothing() -> Result<()> {
    assert_eq!(probe(format!("\u{FEFF}{CASE}\r\n\r\n  \n{CASE}"))?, ANSWER.repeat(2));
    assert_eq!(probe("")?, "");
    Ok(())
}

#[test]
fn recorded_results_are_ignored() -> Result<()> {
    assert_eq!(probe(CASE.replace('}', r#", "results": [[1, 2, 3, 4]]}"#))?, ANSWER);
    Ok(())
}

#[test]
fn a_refused_case_gets_its_line_number_and_cause_and_the_next_is_answered() -> Result<()> {
    for (from, to, cause) in [
        ("}", "", "not a case"),
        ("\"1d\"", "\"4d\"", "shape must be one of"),
        ("\"size\"", "\"sise\"", "unknown field `sise`"),
        ("[2]", "[3]", "needs 3 texels"),
        ("[2]", "[18446744073709551615]", "overflow"),
        ("[7, 9]", "[7, 256]", "from 0 to 255, not 256"),
        ("[1.5]", "[1.5, 2]", "needs 1 numbers"),
        ("}", r#", "address": ["wrap"]}"#, "needs normalized coordinates"),
        ("point", "linear", "needs float results"),
        ("}", r#", "anisotropy": 2}"#, "does not cover anisotropic"),
    ] {
        let output = probe(format!("\n{}\n{CASE}", CASE.replace(from, to)))?;
        let (refusal, rest) = output.split_once('\n').unwrap();
        assert!(refusal.starts_with(r#"{"error":"line 2: "#), "{refusal}");
        assert!(refusal.contains(cause), "{refusal}");
        assert_eq!(rest, ANSWER);
    }
    Ok(())
}

#[test]
fn settings_that_cuda_ignores_change_nothing() -> Result<()> {
    let unused =
        r#", "lod_clamp": [1, 2], "lod_bias": 3, "mip_filter": "linear", "anisotropy": 0}"#;
    assert_eq!(probe(CASE.replace('}', unused))?, ANSWER);
    let fetch = CASE.replace("1d", "linear").replace("[[1.5], [\"-inf\"]]", "[[1], [0]]");
    assert_eq!(probe(fetch.replace("false", r#"true, "address": ["wrap"]"#))?, ANSWER);
    Ok(())
}

#[test]
fn a_bias_and_clamps_are_cut_down_as_the_driver_does() -> Result<()> {
    let chain = CASE.replace("1d", "mipmapped1d").replace("[7, 9]", r#"[7, 7, 9], "levels": 2"#);
    for (settings, lod, texel) in [
        (r#""lod_bias": 100"#, -15, 7),
        (r#""lod_bias": 100"#, -14, 9),
        (r#""lod_clamp": [-2, -1]"#, 1, 7),
        (r#""lod_clamp": [1, 0]"#, 0, 9),
    ] {
        let case = chain.replace("[[1.5], [\"-inf\"]]", &format!("[[0.5, {lod}]], {settings}"));
        assert_eq!(probe(case)?, format!("{{\"results\":[[{texel},0,0,0]]}}\n"), "{settings}");
    }
    Ok(())
}

#[test]
fn utf16_is_named() {
    assert!(probe(b"\xFF\xFE{\0").unwrap_err().to_string().contains("cases is UTF-16"));
}
