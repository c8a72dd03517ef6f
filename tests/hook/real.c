/* SPDX-License-Identifier: MIT */
/* Works SQLite, Lua and zlib, which real.sh links into it with all their static functions. */
#include <lauxlib.h>
#include <lualib.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

static int print_row(void *unused, int count, char **values, char **names)
{
	(void)unused, (void)names;
	while (count--)
		puts(values[count] ? values[count] : "null");
	return 0;
}

static int use_sqlite(void)
{
	sqlite3 *database;

	return sqlite3_open(":memory:", &database) ||
	       sqlite3_exec(
		       database,
		       "create table t(a integer primary key, b text, c real);"
		       "with recursive n(i) as (select 1 union all select i + 1 from n limit 2000)"
		       "insert into t select i, printf('%x', i * 7919 % 1000), i / 7.0 from n;"
		       "create index by_b on t(b); update t set c = c * 2 where a % 3 = 0;"
		       "delete from t where b like '1%';"
		       "select b, count(*), avg(c) from t group by b order by 3 limit 20;"
		       "select sum(x.c) over (order by y.a), json_object('b', x.b) "
		       "from t x join t y using (b) limit 20;",
		       print_row, NULL, NULL) ||
	       sqlite3_close(database);
}

/* Lua's seed comes from addresses and the time. The linker has it call this instead. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name */
unsigned __wrap_luaS_hash(void)
{
	return 1;
}

/* Errors and yields leave their calls by longjmp. */
static int use_lua(void)
{
	lua_State *lua = luaL_newstate();

	luaL_openlibs(lua);
	return luaL_dostring(
		lua,
		"collectgarbage('stop') local t, caught = {}, 0 "
		"local more = coroutine.wrap(function() for i = 1, 500 do "
		"coroutine.yield(i * 7919 % 1000) end end) "
		"for i = 1, 90 do t[i] = ('%5.2f'):format(math.sqrt(more())) "
		"if not pcall(function() assert(i % 3 > 0) end) then caught = caught + 1 end end "
		"table.sort(t) print(caught, (table.concat(t, ' '):gsub('%.(%d)', ',%1')))");
}

static int use_zlib(void)
{
	static unsigned char plain[100000], packed[110000], again[100000];
	uLongf size = sizeof(packed), back = sizeof(again);

	for (size_t i = 0; i < sizeof(plain); i++)
		plain[i] = (unsigned char)(i * i / 1000 % 61);
	if (compress(packed, &size, plain, sizeof(plain)) || uncompress(again, &back, packed, size))
		return 1;
	printf("%lu %lx\n", size, crc32(0, packed, (uInt)size));
	return memcmp(plain, again, sizeof(plain)) != 0;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	if (!strcmp(argv[1], "sqlite"))
		return use_sqlite();
	return strcmp(argv[1], "lua") != 0 ? use_zlib() : use_lua();
}
