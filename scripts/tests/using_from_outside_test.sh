# The real code as others get it: a git dependency, `cargo install`, and the archive. These are slow.
# shellcheck shell=bash
# shellcheck source=scripts/tests/support.sh
source "${BASH_SOURCE[0]%/*}/support.sh"

# Unchanged code gets the same URL and commit each time, so a repeat run builds almost nothing.
# These tests are about packaging, so they do not wait for the optimiser either.
keep=${CARGO_TARGET_DIR:-$root/target}/from-outside
name=cuda-textures-copy-$(cksum <<<"$keep" | cut -d ' ' -f 1)
checkout=$keep/$name
url=file://${checkout// /%20}
export CARGO_TARGET_DIR=$keep/target CARGO_INCREMENTAL=0
export CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=false

# Cargo keeps its own clone of a git source, which must go too.
remove_checkout() {
    rm -rf "$checkout" "${CARGO_HOME:-$HOME/.cargo}"/git/{db,checkouts}/"$name"-*
}

# The working tree, so that what is not yet committed is tested too.
make_checkout() (
    remove_checkout
    mkdir -p "$checkout"
    cd "$root" || exit
    git ls-files -z --cached --others --exclude-standard |
        tar --create --null --files-from=- --ignore-failed-read | tar --extract --directory="$checkout"
    cd "$checkout" || exit
    # No variable overrides the level of a single package.
    sed -i '/\.opt-level = 2$/d' Cargo.toml
    export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_DATE=2000-01-01T00:00:00Z
    git init --quiet --initial-branch=main
    git add --all
    git -c user.name=test -c user.email=test@example.invalid commit --quiet --message=Copy
)

enter_empty_folder() {
    remove_checkout
    only_tools
    mkdir empty
    cd empty || exit
}

make_checkout
trap remove_checkout EXIT

test_a_crate_with_its_own_cudarc_builds_no_clap_or_image() {
    mkdir src
    cp "$scripts/tests/outside.rs" src/main.rs
    # Starting from our lock file keeps new releases of dependencies out of this test.
    cp "$root/Cargo.lock" .
    cat >Cargo.toml <<END
[package]
name = "outside"
edition = "2024"

[workspace]

[dependencies]
common = { git = "$url", default-features = false }

[dependencies.cudarc]
version = "0.19"
default-features = false
features = ["std", "driver", "dynamic-loading", "cuda-12080"]
END
    exits 0 cargo run
    equal "$out" 'middle: 1.5'
    exits 0 cargo tree --prefix none
    has "$out" $'\ncudarc v'
    lacks "$out" $'\nclap'
    lacks "$out" $'\nimage v'
}

test_cargo_install_runs_with_the_checkout_gone() {
    exits 0 cargo install --git "$url" post_process --locked --debug --root "$sandbox/installed"
    enter_empty_folder
    exits 0 "$sandbox/installed/bin/post_process" --backend cpu --size 33x17 --output out.png
    exits 0 "$sandbox/installed/bin/post_process" --backend cpu --input out.png --json
    has "$out" '"size":[33,17]'
}

test_the_archive_runs_with_the_checkout_gone() {
    exits 0 "$checkout/scripts/dist.sh" --profile dev --output '-new folder/samples.tar.gz'
    equal "$(ls -A './-new folder')" samples.tar.gz
    tar --extract --file "$out"
    [[ -f cuda-textures/LICENSE-MIT && -f cuda-textures/LICENSE-APACHE ]]
    enter_empty_folder
    exits 0 ../cuda-textures/scripts/run_all.sh --backend cpu --output pictures
    has "$out" '5 passed, 0 failed'
    # This row ties the table to the real samples' JSON.
    grep -qE '^post_process +blur +CPU +[0-9]+x[0-9]+( +[0-9.]+){3} +passed$' <<<"$out"
    for sample in "${samples[@]}"; do equal "$(head -c 4 "pictures/$sample.png")" $'\x89PNG'; done
}
