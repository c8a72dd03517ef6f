/* SPDX-License-Identifier: MIT */
/*
 * Compiled as C and as C++. SELFMON_HIDE and SELFMON_KEEP must leave a value of any type as it is,
 * and the compiler must not know a hidden one.
 */
#include <stdio.h>
#include <string.h>

#include <selfmon/bench.h>

#ifdef __cplusplus
#include <map>
#include <memory>
#include <string>
#endif

#define APART static __attribute__((noinline))
#define CHECK(name, condition)                                                                     \
	(void)((condition) || (failures += printf("%s: %s\n", name, #condition)))

static int failures, place;
static volatile int zero;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
/* A value is hidden as a constant, as a parameter, in a loop and in memory. part is a number in it.
 */
#define TYPE(name, part, number, ...)                                                              \
	APART name name##_constant(void)                                                           \
	{                                                                                          \
		name x = __VA_ARGS__;                                                              \
                                                                                                   \
		SELFMON_HIDE(x);                                                                   \
		CHECK(#name, !__builtin_constant_p(x part == (number)));                           \
		return x;                                                                          \
	}                                                                                          \
	APART name name##_looped(name x)                                                           \
	{                                                                                          \
		for (int i = zero; i < 3; i++) {                                                   \
			SELFMON_HIDE(x);                                                           \
			SELFMON_KEEP(x);                                                           \
		}                                                                                  \
		return x;                                                                          \
	}                                                                                          \
	__attribute__((constructor)) static void name##_check(void)                                \
	{                                                                                          \
		static name stored[2] = { __VA_ARGS__, __VA_ARGS__ };                              \
		const name fixed = __VA_ARGS__;                                                    \
		name x = __VA_ARGS__, y = name##_constant(), *next = stored;                       \
                                                                                                   \
		SELFMON_KEEP(fixed);                                                               \
		SELFMON_KEEP(name##_looped(x));                                                    \
		SELFMON_HIDE(*next++);                                                             \
		SELFMON_KEEP(*next++);                                                             \
		x = name##_looped(x);                                                              \
		CHECK(#name, x part == (number) && y part == (number));                            \
		CHECK(#name, stored[0] part == (number) && next == stored + 2);                    \
	}
#define SCALAR(name, type, value)                                                                  \
	__extension__ typedef __typeof__(type) name;                                               \
	TYPE(name, , value, value)
#define VECTOR(name, type, count)                                                                  \
	typedef type name __attribute__((vector_size((count) * sizeof(type))));                    \
	TYPE(name, [1], 5, { 3, 5 })
#define RECORD(name, kind, members, part, ...)                                                     \
	typedef kind                                                                               \
	{                                                                                          \
		members;                                                                           \
	}                                                                                          \
	name;                                                                                      \
	TYPE(name, part, 5, __VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */

enum colour {
	RED,
	GREEN
};

SCALAR(truth, bool, true)
SCALAR(letter, signed char, -3)
SCALAR(half, unsigned short, 65000)
SCALAR(word, int, -70000)
SCALAR(wide, long, -5000000000)
SCALAR(widest, __int128, (widest)3 << 100)
SCALAR(choice, enum colour, GREEN)
SCALAR(single, float, 3.0F)
SCALAR(real, double, 3.0)
SCALAR(extended, long double, 1 / 3.0L)
SCALAR(complex_single, _Complex float, 3.0F)
SCALAR(complex_real, _Complex double, 3.0)
SCALAR(pointer, int *, &place)
SCALAR(function, &puts, puts)
VECTOR(two_chars, char, 2)
VECTOR(two_shorts, short, 2)
VECTOR(two_singles, float, 2)
VECTOR(four_words, int, 4)
VECTOR(two_reals, double, 2)
VECTOR(eight_singles, float, 8)
VECTOR(eight_reals, double, 8)
RECORD(bytes_1, struct, char at[1], .at[0], { { 5 } })
RECORD(bytes_2, struct, char at[2], .at[1], { { 3, 5 } })
RECORD(bytes_3, struct, char at[3], .at[2], { { 1, 3, 5 } })
RECORD(bytes_8, struct, int at[2], .at[1], { { 3, 5 } })
RECORD(bytes_12, struct, int at[3], .at[2], { { 1, 3, 5 } })
RECORD(bytes_16, struct, long at[2], .at[1], { { 3, 5 } })
RECORD(large, struct, long at[100], .at[1], { { 3, 5 } })
RECORD(one_real, struct, double at, .at, { 5 })
RECORD(point, struct, float at[2], .at[1], { { 3, 5 } })
RECORD(reals, struct, double at[2], .at[1], { { 3, 5 } })
RECORD(either, union, double at; long other, .at, { 5 })

static void check_variables(void)
{
	struct {
		unsigned before : 3, field : 5;
	} bits = { 1, 9 };
	volatile double changing = 3;
	double array[3] = { 1, 3, 5 };
	char small[4] = "abc";

	SELFMON_HIDE(changing);
	SELFMON_HIDE(array);
	SELFMON_HIDE(small);
	SELFMON_HIDE(bits);
	SELFMON_KEEP(changing);
	SELFMON_KEEP(array);
	SELFMON_KEEP(bits.field + 0);
	SELFMON_KEEP(3.0);
	SELFMON_KEEP(changing * 2);
	SELFMON_KEEP("text");
	SELFMON_KEEP(puts);
	CHECK("variables", changing == 3 && array[2] == 5 && !strcmp(small, "abc"));
	CHECK("bits", bits.before == 1 && bits.field == 9);
}

#ifdef __cplusplus
static void check_language(void)
{
	std::map<int, std::string> map{ { 1, "short" } };
	std::unique_ptr<int> owner(new int(5));
	auto method = &std::string::size;
	auto closure = [&] { return *owner; };
	std::string &text = map[1];
	struct {
	} empty;

	SELFMON_HIDE(map);
	SELFMON_HIDE(owner);
	SELFMON_HIDE(method);
	SELFMON_HIDE(closure);
	SELFMON_HIDE(text);
	SELFMON_HIDE(empty);
	SELFMON_KEEP(owner);
	SELFMON_KEEP(method);
	SELFMON_KEEP(closure);
	SELFMON_KEEP(empty);
	SELFMON_KEEP(nullptr);
	SELFMON_KEEP(std::map<int, int>());
	CHECK("objects", closure() == 5 && (map[1].*method)() == 5);
}
#else
static void check_language(void)
{
	register double real_in_register = 3;
	register long word_in_register = 5;
	_Atomic int shared = 7;

	SELFMON_HIDE(real_in_register);
	SELFMON_HIDE(word_in_register);
	SELFMON_HIDE(shared);
	SELFMON_KEEP(real_in_register);
	CHECK("registers", real_in_register == 3 && word_in_register == 5 && shared == 7);
}
#endif

int main(void)
{
	check_variables();
	check_language();
	return failures != 0;
}
