//! Names in C++ symbols, where `filters::blur` is `N7filters4blurE`: the Itanium C++ ABI's mangling.

/// The name that `mangled` starts with, without its template arguments or parameters.
pub(crate) fn leading_name(mangled: &str) -> String {
    let is_nested = mangled.starts_with('N');
    let mut rest = mangled.trim_start_matches(['N', 'L']);
    let mut parts = Vec::new();
    while let Some((part, after)) = counted(rest).filter(|_| is_nested || parts.is_empty()) {
        parts.push(part);
        rest = after;
    }
    // That is the name of an unnamed namespace.
    parts.retain(|part| !part.starts_with("_GLOBAL__N"));
    parts.join("::")
}

/// Splits off an identifier that has its length before it.
fn counted(text: &str) -> Option<(&str, &str)> {
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(digits.parse().ok()?)
}

/// The symbol of a variable. Outside all namespaces, that is its name.
pub(crate) fn of_variable(name: &str) -> String {
    let name = name.trim_start_matches("::");
    if !name.contains("::") {
        return name.to_owned();
    }
    let parts: String = name.split("::").map(|part| format!("{}{part}", part.len())).collect();
    format!("_ZN{parts}E")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_and_written() {
        assert_eq!(leading_name("5plain6float4"), "plain");
        assert_eq!(leading_name("N7filters4blurILi3EEEvPf"), "filters::blur");
        assert_eq!(leading_name("9cut"), "");
        assert_eq!(["gain", "n::table"].map(of_variable), ["gain", "_ZN1n5tableE"]);
    }
}
