/* SPDX-License-Identifier: MIT */
/* A recorder's memory. It comes in chunks, and is kept until the library is unloaded. */
#include "base/wiped.h"
#include "region/store.h"

enum {
	LINE_BYTES = 64,
	LEAST_CHUNK_BYTES = 12 << 10,
	MOST_CHUNK_BYTES = 1 << 20,
	SPARE_ROW_BYTES = 2 << 10
};

struct smi_chunk {
	struct smi_chunk *next;
	size_t bytes;
};

static struct smi_room map_chunk(struct smi_chunk **chunks, size_t bytes)
{
	struct smi_chunk *chunk;

	bytes = smi_whole_pages(LINE_BYTES + bytes);
	chunk = smi_store_map(bytes);
	if (!chunk)
		return (struct smi_room){ 0 };
	*chunk = (struct smi_chunk){ *chunks, bytes };
	*chunks = chunk;
	return (struct smi_room){ (char *)chunk + LINE_BYTES, (char *)chunk + bytes };
}

static size_t size_of(const struct smi_room *room)
{
	return (size_t)(room->high - room->low);
}

/* Hot memory comes from the low end, in whole cache lines, and the rest from the high end. */
static void *take(struct smi_recorder *recorder, size_t bytes, bool hot)
{
	struct smi_room *room = &recorder->rooms[size_of(&recorder->rooms[0]) < bytes];

	if (size_of(room) < bytes)
		return NULL;
	if (!hot)
		return room->high -= bytes;
	room->low += bytes;
	return room->low - bytes;
}

/* Chunks grow with the recorder, so that neither their number nor their unused ends matter. */
static bool make_room(struct smi_recorder *recorder, size_t bytes)
{
	size_t usual = smi_least(LEAST_CHUNK_BYTES + recorder->mapped_bytes / 16, MOST_CHUNK_BYTES);
	struct smi_room room;

	if (size_of(&recorder->rooms[1]) >= bytes)
		return true;
	SMI_UNINTERRUPTED;
	room = map_chunk(&recorder->chunks, bytes > usual ? bytes : usual);
	if (!room.low)
		return false;
	recorder->mapped_bytes += size_of(&room);
	recorder->rooms[0] = recorder->rooms[1];
	recorder->rooms[1] = room;
	return true;
}

void *smi_take_room(struct smi_recorder *recorder, size_t bytes)
{
	return take(recorder, smi_round_up(bytes, sizeof(uint64_t)), false);
}

static void *allocate(struct smi_recorder *recorder, size_t bytes, bool hot)
{
	void *memory = take(recorder, bytes, hot);

	return memory || !make_room(recorder, bytes) ? memory : take(recorder, bytes, hot);
}

void *smi_allocate(struct smi_recorder *recorder, size_t bytes)
{
	return allocate(recorder, smi_round_up(bytes, sizeof(uint64_t)), false);
}

void *smi_allocate_hot(struct smi_recorder *recorder, size_t bytes)
{
	return allocate(recorder, smi_round_up(bytes, LINE_BYTES), true);
}

bool smi_reserve_rows(struct smi_recorder *recorder)
{
	return make_room(recorder, smi_row_bytes_for_a_call() + SPARE_ROW_BYTES);
}

void smi_keep_row_room(struct smi_recorder *recorder)
{
	if (SMI_LIKELY(smi_has_row_room(recorder)))
		return;
	smi_pause_now(recorder);
	smi_reserve_rows(recorder);
	smi_resume(recorder);
}

/* In shared memory, the first two fields lie at the end of a private page. */
struct smi_recorder *smi_recorder_map(void)
{
	size_t bytes = sizeof(struct smi_recorder) + smi_config.slots * sizeof(struct smi_track);
	size_t skipped = smi_recorders(false)->is_shared ? smi_whole_pages(1) - LINE_BYTES -
								   offsetof(struct smi_recorder, at)
							 : 0;
	struct smi_chunk *chunks = NULL, header;
	struct smi_room room = map_chunk(&chunks, skipped + bytes + LEAST_CHUNK_BYTES);
	struct smi_recorder *recorder;

	if (!room.low)
		return NULL;
	header = *chunks;
	if (!smi_store_make_private(chunks))
		return NULL;
	*chunks = header;
	recorder = (void *)(room.low + skipped);
	recorder->chunks = chunks;
	recorder->rooms[1] =
		(struct smi_room){ room.low + smi_round_up(skipped + bytes, LINE_BYTES),
				   room.high };
	return recorder;
}

void smi_recorder_unmap(struct smi_recorder *recorder)
{
	for (struct smi_chunk *chunk = recorder->chunks, *next; chunk; chunk = next) {
		next = chunk->next;
		smi_store_unmap(chunk, chunk->bytes);
	}
}
