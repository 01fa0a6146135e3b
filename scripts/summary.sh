# The table that run_all.sh prints, from the samples' JSON reports.
# shellcheck shell=bash

# summary_rows SAMPLE RESULT REPORT: a row for each run and skipped kernel, with tabs between cells.
summary_rows() {
    local sample=$1 report=$3 runs run kernel size result
    mapfile -t runs < <(json_objects "$report" runs)
    ((${#runs[@]})) || printf '%s\t-\t-\t-\t-\t-\t-\t%s\n' "$sample" "$2"
    for run in "${runs[@]}"; do
        kernel=$(json_get "$run" kernel) size=$(json_get "$run" size) result=$2
        [[ $(json_get "$report" backend) == gpu ]] || kernel=CPU
        # Where the report says which run failed, the sample's other runs are not to blame.
        [[ $report != *'"failure":"'* || $run == *'"failure":"'* || $2 != FAILED ]] || result=passed
        printf '%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n' "$sample" "$(json_get "$run" name)" \
            "${kernel:--}" "${size//,/x}" "$(two_decimals "$run" microseconds)" \
            "$(two_decimals "$run" gigabytes_per_second)" "$(json_get "$run" checked)" "$result"
    done
    json_objects "$report" skipped | while read -r run; do
        printf '%s\t%s\t%s\t-\t-\t-\t-\tskipped: %s\n' "$sample" "$(json_get "$run" name)" \
            "$(json_get "$run" kernel)" "$(json_get "$run" reason)"
    done
}

two_decimals() {
    local number
    number=$(json_get "$1" "$2")
    if [[ -n $number ]]; then printf '%.2f' "$number"; else printf -- -; fi
}

# summary_table: heads and aligns the rows on stdin, words to the left and numbers to the right.
summary_table() {
    local rows row cells column widths=(0 0 0 0 0 0 0) format
    mapfile -t rows
    rows=($'sample\trun\tkernel\tsize\tmicroseconds\tGB/s\tchecked\tresult' "${rows[@]}")
    for row in "${rows[@]}"; do
        IFS=$'\t' read -r -a cells <<<"$row"
        for column in "${!widths[@]}"; do
            ((${#cells[column]} <= widths[column])) || widths[column]=${#cells[column]}
        done
    done
    printf -v format '%%-%ds  %%-%ds  %%-%ds  %%-%ds  %%%ds  %%%ds  %%%ds  %%s\\n' "${widths[@]}"
    for row in "${rows[@]}"; do
        IFS=$'\t' read -r -a cells <<<"$row"
        # shellcheck disable=SC2059 # The format holds only the widths.
        printf "$format" "${cells[@]}"
    done
}

# summary_heading REPORTS WHY_CPU: where the samples ran, by their own account.
summary_heading() {
    if [[ $1 == *'"backend":"gpu"'* ]]; then
        echo "Ran on $(json_get "${1#*\"backend\":\"gpu\"}" device). Times are device time for one launch."
    fi
    if [[ $1 == *'"backend":"cpu"'* ]]; then
        echo "Ran on the CPU, not on a GPU: $2."
        echo "Times are wall time for the CPU model of the texture unit."
    fi
    [[ $1 == *'"backend":"'* ]] || echo "No sample ran to its end."
}
