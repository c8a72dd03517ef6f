# SPDX-License-Identifier: MIT
# Writes a section 3 page for each header into "directory", and a link to it for each function and
# each macro with arguments. The comment after the SPDX line describes the header; any other
# describes the declarations that follow it up to an empty line. Names that end in _ are private.

function page_name(header)
{
	return header == "selfmon" ? header : "selfmon-" header
}

# Ends a run of declarations that share a comment.
function end_entry()
{
	if (code != "")
		entries[header] = entries[header] ".PP\n.EX\n.ft B\n" code ".ft R\n.EE\n" \
			(comment == "" ? "" : ".RS 4\n" prose(comment, ".PP") ".RE\n")
	code = comment = ""
}

function add_code(text,    lines, count, i)
{
	count = split(text, lines, "\n")
	for (i = 1; i <= count; i++)
		code = code escape(replace(lines[i], "\t", "        ")) "\n"
}

function add_link(name)
{
	linked[name] = header
	names[header] = names[header] ", " name
}

# Lays a prototype out afresh, within 72 columns.
function prototype(text,    parts, count, i, line, result)
{
	gsub(/[ \t\n]+/, " ", text)
	gsub(/SELFMON_(API|INLINE) |static inline |__attribute__\(\(([^()]|\([^()]*\))*\)\) ?/, "", text)
	gsub(/\* selfmon/, "*selfmon", text)
	sub(/ *;?$/, ";", text)
	count = split(text, parts, ", ")
	for (i = 1; i <= count; i++) {
		parts[i] = parts[i] (i < count ? "," : "")
		if (i > 1 && length(line " " parts[i]) > 72) {
			result = result line "\n"
			line = "       "
		}
		line = line (i > 1 ? " " : "") parts[i]
	}
	return result line
}

function read_comment(    text, line, last)
{
	line = $0
	do {
		last = sub(/ *\*\/$/, "", line)
		sub(/^(\/\*| \*) ?/, "", line)
		text = text line "\n"
	} while (!last && (getline line) > 0)
	sub(/^\n+/, "", text)
	return text
}

function read_macro(    line, name, head)
{
	line = $0
	while ($0 ~ /\\$/ && getline > 0)
		continue
	match(line, /^#define [A-Za-z0-9_]+(\([^)]*\))?/)
	name = head = substr(line, 9, RLENGTH - 8)
	sub(/\(.*/, "", name)
	if (name ~ /(_|_H|_DECLS|^SELFMON_API|^SELFMON_INLINE)$/ || name in linked) {
		comment = code == "" ? "" : comment
	} else if (name == head) {
		add_code(line ~ /\\$/ ? "#define " name : line)
	} else if (comment != "") {
		add_code("#define " head)
		add_link(name)
	}
}

# Reads up to the semicolon that ends a declaration, or the brace that ends a function.
function read_declaration(    text, line, depth, name)
{
	do {
		text = text (text == "" ? "" : "\n") $0
		line = $0
		sub(/[ \t]*\/\*.*/, "", line)
		depth += gsub(/\{/, "{", line) - gsub(/\}/, "}", line)
	} while ((depth || line !~ /[;}]$/) && getline > 0)

	if (text ~ /^(typedef|struct|enum|union)/) {
		add_code(text)
		return
	}
	sub(/\n\{.*/, "", text)
	name = match(text, /selfmon_[a-z0-9_]+\(/) ? substr(text, RSTART, RLENGTH - 1) : "_"
	if (name ~ /(_|_slow)$/ || name in linked) {
		comment = code == "" ? "" : comment
		return
	}
	add_code(prototype(text))
	add_link(name)
}

FNR == 1 {
	end_entry()
	header = FILENAME
	gsub(/.*\/|\.h$/, "", header)
	headers[++header_count] = header
	next
}
FNR == 2 && /^\/\*/ { about[header] = read_comment(); next }
/^\/\*/ { end_entry(); comment = read_comment(); next }
/^#include <selfmon\/[a-z_]*\.h>/ { gsub(/.*\/|\.h>.*/, ""); includes[header] = includes[header] " " $0; next }
/^#ifdef __cplusplus/ && header != "status" { while (getline > 0 && $0 !~ /^#(else|endif)/) continue; next }
/^#define / { read_macro(); next }
/^$/ { end_entry(); next }
/^#/ || /^SELFMON_(BEGIN|END)_DECLS/ { next }
{ read_declaration() }

# A header belongs to the first library whose main header includes it.
function claim(header, module,    list, count, i)
{
	if (header in modules)
		return
	modules[header] = module
	count = split(includes[header], list, " ")
	for (i = 1; i <= count; i++)
		claim(list[i], module)
}

# The first sentence of a header's comment.
function summary(header,    text)
{
	text = about[header]
	gsub(/\n/, " ", text)
	sub(/\. .*/, "", text)
	return escape(text)
}

function write_page(header,    file, module, i, other, list)
{
	file = directory "/" page_name(header) ".3"
	module = modules[header] == "" ? "selfmon" : modules[header]
	printf "%s", heading(page_name(header), 3, "Library Functions") >file
	print ".SH NAME\n" escape(page_name(header) names[header]) " \\- " summary(header) >file
	print ".SH SYNOPSIS\n.B #include <selfmon/" header ".h>\n.PP" >file
	print "Build with \\fB" escape("pkg-config --cflags --libs " module) "\\fR." >file
	printf ".SH DESCRIPTION\n%s%s", prose(about[header], ".PP"), entries[header] >file

	# A library's page lists its headers, and selfmon(3) the other libraries too.
	for (i = 1; i <= header_count && page_name(header) == module; i++) {
		other = headers[i]
		if (other != header && (modules[other] == module ||
		    (header == "selfmon" && modules[other] == page_name(other))))
			list = list ".TP\n.BR " escape(page_name(other)) " (3)\n" summary(other) ".\n"
	}
	if (list != "")
		printf ".SH PAGES\n%s", list >file
	print ".SH SEE ALSO" >file
	if (page_name(header) != module && module != "selfmon")
		print ".BR " escape(module) " (3)," >file
	print (header == "selfmon" ? "" : ".BR selfmon (3),\n") ".BR selfmon (1)" >file
	close(file)
}

END {
	end_entry()
	count = split("core selfmon bench machine libperf", libraries, " ")
	for (i = 1; i <= count; i++)
		claim(libraries[i], page_name(libraries[i]))
	for (i = 1; i <= header_count; i++)
		write_page(headers[i])
	for (name in linked) {
		print ".so man3/" page_name(linked[name]) ".3" >(directory "/" name ".3")
		close(directory "/" name ".3")
	}
}
