#!/bin/sh
# Builds the packages, from the root of the checkout.
#
#   dist.sh all     archives, npm tarballs and the .mcpb bundle, for each of PLATFORMS
#   dist.sh local   this machine's archive, and one npm tarball that contains its connector
#
# DIST is the output directory, and VERSION replaces the version in the source.
set -eu

mode=${1:-}
case $mode in
all) platforms=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64} ;;
local) platforms=$(go env GOHOSTOS)/$(go env GOHOSTARCH) ;;
*) echo "usage: $0 all|local" >&2 && exit 2 ;;
esac

version=${VERSION:-$(sed -n 's/^var Version = "\(.*\)"$/\1/p' shared/api/*.go)}
if ! echo "$version" | grep -Eqx '[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?'; then
	echo "VERSION must look like 1.2.3 or 1.2.3-rc.1, as npm requires, not '$version'" >&2 && exit 2
fi
templates=scripts/packaging
mcpb=scripts/node_modules/.bin/mcpb
if [ "$mode" = all ] && [ ! -x $mcpb ]; then
	echo "The bundle is packed by the official tool. First run: npm ci --prefix scripts" >&2 && exit 1
fi

mkdir -p "${DIST:=dist}"
dist=$(cd "$DIST" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
out=$work/out
mkdir "$out"
umask 022
export CGO_ENABLED=0

# create_tarball FILE DIRECTORY archives DIRECTORY under its base name, with owner and group 0.
create_tarball() {
	COPYFILE_DISABLE=1 tar --owner=0 --group=0 --numeric-owner -czf "$1" -C "$(dirname "$2")" "$(basename "$2")"
}

# print_licenses PACKAGE... prints the license notices of the modules that the packages link.
print_licenses() {
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' "$@" | sort -u |
		{ echo "Go $(go env GOROOT)" && cat; } |
		while read -r module directory; do
			printf '\n===== %s =====\n\n' "$module"
			find "$directory/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
		done
}

# render_template TEMPLATE prints TEMPLATE with its @NAME@ placeholders replaced.
render_template() {
	sed -e "s|@VERSION@|$version|g" -e "s|@OS@|$npm_os|g" -e "s|@CPU@|$npm_cpu|g" \
		-e "s|\"@PLATFORM_PACKAGES@\": \"\"|${platform_packages#, }|" -e "s|\"@BUNDLED@\"|$bundled|" "$templates/$1"
}

launcher=$work/launcher/package
bundle=$work/bundle
mkdir -p "$launcher/node_modules" "$bundle/server"
platform_packages='' bundled=''

for platform in $platforms; do
	echo "Building $platform" >&2
	os=${platform%/*} arch=${platform#*/}
	export GOOS="$os" GOARCH="$arch"
	exe=$(go env GOEXE)

	name=finfence-$version-$os-$arch
	archive=$work/$name
	mkdir "$archive"
	go build -trimpath -ldflags "-s -w -X github.com/finfence/finfence/shared/api.Version=$version" \
		-o "$archive" ./server/cmd/finfence ./connector/cmd/finfence-mcp
	cp LICENSE README.md "$archive"
	cp -R docs scripts/deploy/finfence.service "$archive"
	print_licenses ./server/cmd/finfence ./connector/cmd/finfence-mcp >"$archive/THIRD-PARTY-LICENSES"
	{ echo && cat server/internal/ingest/categorize/generated/NOTICE; } >>"$archive/THIRD-PARTY-LICENSES"
	if [ "$os" = windows ]; then
		(cd "$work" && zip -qr "$out/$name.zip" "$name")
	else
		create_tarball "$out/$name.tar.gz" "$archive"
	fi

	npm_os=$(echo "$os" | sed s/windows/win32/) npm_cpu=$(echo "$arch" | sed s/amd64/x64/)
	name=finfence-mcp-$npm_os-$npm_cpu
	package=$work/$name/package
	mkdir -p "$package"
	cp LICENSE "$archive/finfence-mcp$exe" "$package"
	print_licenses ./connector/cmd/finfence-mcp >"$package/THIRD-PARTY-LICENSES"
	render_template npm/platform.json >"$package/package.json"
	platform_packages="$platform_packages, \"$name\": \"$version\""
	if [ "$mode" = local ]; then
		mv "$package" "$launcher/node_modules/$name"
		bundled="\"$name\""
		continue
	fi
	mkdir -p "$out/npm"
	create_tarball "$out/npm/$name-$version.tgz" "$package"

	# A manifest can choose a command by system but not by processor, and Windows on Arm runs amd64 programs.
	if [ "$platform" != windows/arm64 ]; then
		cp "$package/finfence-mcp$exe" "$bundle/server/finfence-mcp-$os-$arch$exe"
		cp "$package/THIRD-PARTY-LICENSES" "$bundle/THIRD-PARTY-LICENSES-$os"
	fi
done

cp LICENSE $templates/npm/launcher.cjs "$launcher"
render_template npm/launcher.json >"$launcher/package.json"
if [ "$mode" = local ]; then
	create_tarball "$out/finfence-mcp-$version.tgz" "$launcher"
else
	rmdir "$launcher/node_modules"
	create_tarball "$out/npm/finfence-mcp-$version.tgz" "$launcher"
	cp LICENSE "$bundle"
	cp $templates/mcpb/start.sh "$bundle/server"
	render_template mcpb/manifest.json >"$bundle/manifest.json"
	$mcpb pack "$bundle" "$out/finfence-mcp-$version.mcpb" >&2 # validates first
fi

cd "$out"
if command -v sha256sum >/dev/null; then set -- sha256sum; else set -- shasum -a 256; fi
find . -type f | cut -c3- | sort | xargs "$@" >"$dist/SHA256SUMS"
cp -R . "$dist"
cat "$dist/SHA256SUMS"
