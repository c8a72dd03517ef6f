/* SPDX-License-Identifier: MIT */
/* Says whether each argument is the name of an event, and then whether libpfm4 is loaded. */
#include <stdio.h>
#include <string.h>

#include <selfmon/core.h>

int main(int argc, char **argv)
{
	FILE *maps;
	char line[512];

	for (int i = 1; i < argc; i++) {
		struct selfmon_event_list *list;

		if (selfmon_event_list_parse(&list, argv[i], SELFMON_PARSE_KEEP))
			printf("%s\n", selfmon_last_error());
		else
			printf("%s is known\n", argv[i]);
		selfmon_event_list_free(list);
	}
	maps = fopen("/proc/self/maps", "r");
	while (maps && fgets(line, sizeof(line), maps))
		if (strstr(line, "libpfm.so"))
			puts("libpfm4 is loaded");
	return !maps || fclose(maps);
}
