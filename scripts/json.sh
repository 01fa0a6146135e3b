# Just enough JSON for the one-line objects of the samples and of cargo, so that running the
# samples needs neither jq nor Python. lib.sh sources it.
# shellcheck shell=bash

json_string='"([^"\\]|\\.)*"'

# json_get TEXT KEY: the first value with that key, at any depth. A string loses its quotes and
# escapes, a flat list loses its brackets, and null or no such key gives nothing.
json_get() {
    local pattern="\"$2\":($json_string|\\[[^]]*\\]|[^],}]*)" value
    [[ $1 =~ $pattern ]] || return 0
    value=${BASH_REMATCH[1]}
    case $value in
        null) ;;
        [\"\[]*) value=${value:1:-1} && printf '%b\n' "${value//\\\"/\"}" ;;
        *) printf '%s\n' "$value" ;;
    esac
}

# json_objects TEXT KEY: the flat objects in the list with that key, one to a line.
json_objects() {
    local rest=${1#*\""$2"\":\[} pattern="^,?(\\{($json_string|[^\"{}])*\\})"
    [[ $rest != "$1" ]] || return 0
    while [[ $rest =~ $pattern ]]; do
        printf '%s\n' "${BASH_REMATCH[1]}"
        rest=${rest:${#BASH_REMATCH[0]}}
    done
}

# json_is_whole TEXT: whether it is a one-line object that was not cut short.
json_is_whole() {
    [[ $1 == '{"'*'}' && $1 != *$'\n'* ]] || return
    local bare opening closing
    bare=$(sed -E "s/$json_string//g" <<<"$1")
    opening=${bare//[!\{]/} closing=${bare//[!\}]/}
    [[ $bare != *\"* && ${#opening} == "${#closing}" ]]
}

# json_quote TEXT: TEXT as a JSON string. A crash can print any bytes, so all but ASCII become "?".
json_quote() {
    local text=${1//\\/\\\\}
    text=${text//\"/\\\"}
    text=${text//$'\n'/\\n}
    text=${text//$'\t'/\\t}
    printf '"%s"' "${text//[![:print:]]/?}"
}
