# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Downloads Debian's packages for the architecture $debian_arch into the current directory. apt keeps
# a private state for them, so this needs no privilege and leaves the host's packages alone.

private_apt() {
	"$1" -oAPT::Architecture="$debian_arch" -oAPT::Architectures="$debian_arch" \
		-oDir::State::Lists="$PWD/apt/lists" -oDir::State::Status="$PWD/apt/status" \
		-oDir::Cache="$PWD/apt" -oAPT::Sandbox::User="$(id -un)" -oAcquire::Retries=3 \
		-oDebug::NoLocking=true "${@:2}"
}

# The arguments are options for apt.
read_package_lists() {
	command -v apt-get >/dev/null || die "this takes Debian's packages and needs apt"
	mkdir -p apt/lists/partial apt/archives/partial
	: >apt/status
	# A repository without this architecture is no obstacle; a missing package is reported later.
	private_apt apt-get "$@" update >apt/update.log 2>&1 || cat apt/update.log >&2
}

# Runs apt-get on Debian 12, with its sources, at the mirror that this machine uses.
bookworm_apt() {
	local mirror sources=(-oDir::Etc::SourceList="$PWD/apt/sources.list" -oDir::Etc::SourceParts=-)

	if [[ ! -e apt/sources.list ]]; then
		read_package_lists
		# shellcheck disable=SC2016
		mirror=$(private_apt apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
		[[ -n $mirror ]] || die "apt's sources have no Debian mirror"
		printf '%s %s bookworm main\n' deb "$mirror" deb-src "$mirror" >apt/sources.list
		read_package_lists "${sources[@]}"
	fi
	logged log private_apt apt-get "${sources[@]}" "$@"
}
