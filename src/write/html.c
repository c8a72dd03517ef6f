/* SPDX-License-Identifier: MIT */
/*
 * One self-contained page: the JSON, a script that draws it, and the plain table for a browser that
 * runs no scripts. Names reach the page only as data, and its policy forbids every request.
 */
#include "write/writer.h"

/* These are made from the files in page/. */
extern const unsigned char smi_page_style[], smi_page_script[];

struct filter {
	struct smi_text *out;
	const char *less, *ampersand;
};

static void escape(const struct smi_text *text)
{
	const struct filter *filter = text->context;

	for (const char *at = text->data; at < text->data + text->length; at++) {
		if (*at == '<' || *at == '&')
			smi_put(filter->out, *at == '<' ? filter->less : filter->ampersand);
		else
			smi_put_char(filter->out, *at);
	}
}

static void embed(struct smi_writer *writer, smi_write_function *write, const char *less,
		  const char *ampersand)
{
	struct filter filter = { writer->out, less, ampersand };
	struct smi_text escaped = { &writer->arena, .drain = escape, .context = &filter };

	writer->out = &escaped;
	write(writer);
	smi_text_flush(&escaped);
	writer->out = filter.out;
}

void smi_write_html(struct smi_writer *writer)
{
	smi_putf(writer->out,
		 "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		 "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		 "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		 "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		 "<title>selfmon report</title>\n<style>\n%s</style>\n</head>\n<body>\n"
		 "<main></main>\n<noscript><pre>\n",
		 (const char *)smi_page_style);
	writer->opts.width = 160;
	embed(writer, smi_write_table, "&lt;", "&amp;");
	smi_put(writer->out,
		"</pre></noscript>\n<script type=\"application/json\" id=\"result\">\n");
	embed(writer, smi_write_json, "\\u003c", "\\u0026");
	smi_putf(writer->out, "</script>\n<script>\n%s</script>\n</body>\n</html>\n",
		 (const char *)smi_page_script);
}
