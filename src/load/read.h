/* SPDX-License-Identifier: MIT */
/* Taking a result out of parsed JSON. Functions return 0, or fail with what is wrong and where. */
#ifndef SMI_READ_H
#define SMI_READ_H

#include "load/outline.h"
#include "result/result.h"

struct smi_reader {
	struct selfmon_result *result;
	/*
	 * how many more per-event values may be allocated; it keeps a small file from taking much
	 * memory
	 */
	size_t budget;
	bool sums_only; /* the trees of threads are left out */
};

/* Says that the value of a key is not what it should be. */
int smi_read_fail(const char *key, const char *wanted);

bool smi_read_count(const json_t *value, uint64_t *count);
bool smi_read_real(const json_t *value, double *real);
int smi_read_fields(struct smi_reader *reader, const json_t *object,
		    const struct smi_schema *schema, void *record);

typedef int smi_read_more(struct smi_reader *reader, const json_t *object, void *record);

/* Appends the records of a list to *array. more, if given, reads what the schema does not cover. */
int smi_read_list(struct smi_reader *reader, const json_t *object, const char *key,
		  const struct smi_schema *schema, smi_read_more *more, void *array, size_t *count);

/* Charges one array per event to the budget. */
int smi_read_spend(struct smi_reader *reader);

/*
 * Reads the "events" of an object into an array per event. The status is at the given offset of a
 * record; an event that is absent was not counted.
 */
int smi_read_events(struct smi_reader *reader, const json_t *object,
		    const struct smi_schema *schema, size_t status_offset, smi_read_more *more,
		    void *records);

/* Makes the last error fit for a terminal, as it may quote a file. Returns error. */
int smi_clean_error(int error);

/* Reads the "tail" of a region whose calls have been read, if it has one, into its bands. */
int smi_read_tail(struct smi_reader *reader, const json_t *object,
		  struct selfmon_result_region *region);
/* Gives bands to a region that was read whole, and has too few calls for a tail. */
int smi_bands_of_slowest(struct selfmon_result *result, struct selfmon_result_region *region);

/* google.c */
bool smi_is_google(const json_t *root);
int smi_read_google(struct selfmon_result *result, const json_t *root);
/* It writes NaN and Infinity, which are not JSON. This replaces them. */
void smi_google_mend(char *text, size_t size);

int smi_read_regions(struct smi_reader *reader, const json_t *root);
int smi_read_runs(struct smi_reader *reader, const json_t *root);

#endif
