/* SPDX-License-Identifier: MIT */
/*
 * Keeping the compiler from optimising a microbenchmark away. These macros take any type. An
 * integer, a pointer, a float, a double or a vector stays in its register, so they add no
 * instruction for it. Any other value passes through memory.
 */
#ifndef SELFMON_BENCH_KEEP_H
#define SELFMON_BENCH_KEEP_H

#include <selfmon/arch/select.h>

/*
 * Each asm statement has one constraint, which the type chooses. Given several, GCC can lose a
 * floating-point value, and Clang takes memory. The numbers are those of __builtin_classify_type().
 */
#define SELFMON_IS_VECTOR_(class, size)                                                            \
	(((class) == -1 || (class) == 19) && (size) >= 16 && (size) <= SELFMON_ARCH_VECTOR_BYTES)
#define SELFMON_READ_(place, value) __asm__ __volatile__("" : : place(value) : "memory")
#define SELFMON_CHANGE_(place, value) __asm__ __volatile__("" : "+" place(value) : : "memory")

#ifdef __cplusplus
extern "C++" {
#include <type_traits>

template <typename T, bool = std::is_scalar<T>::value || std::is_class<T>::value ||
			     std::is_union<T>::value || std::is_array<T>::value>
struct selfmon_is_vector_ : std::false_type {
};

template <typename T>
struct selfmon_is_vector_<T, false>
    : std::integral_constant<bool, SELFMON_IS_VECTOR_(__builtin_classify_type(T()), sizeof(T))> {
};

/* This is 1 for a general register, 2 for a floating-point one, and 0 for memory. */
template <typename T>
using selfmon_place_ =
	std::integral_constant<int, std::is_floating_point<T>::value
					    ? (sizeof(T) == 4 || sizeof(T) == 8 ? 2 : 0)
				    : std::is_scalar<T>::value ? sizeof(T) <= sizeof(void *)
							       : 2 * selfmon_is_vector_<T>::value>;

#define SELFMON_TOUCH_(number, place)                                                              \
	template <typename T>                                                                      \
	inline __attribute__((always_inline)) void selfmon_keep_(                                  \
		const T &value, std::integral_constant<int, number>)                               \
	{                                                                                          \
		SELFMON_READ_(place, value);                                                       \
	}                                                                                          \
	template <typename T>                                                                      \
	inline __attribute__((always_inline)) void selfmon_hide_(                                  \
		T &value, std::integral_constant<int, number>)                                     \
	{                                                                                          \
		SELFMON_CHANGE_(place, value);                                                     \
	}
SELFMON_TOUCH_(0, "m")
SELFMON_TOUCH_(1, "r")
SELFMON_TOUCH_(2, SELFMON_ARCH_REAL_REGISTER)

template <typename T, typename = typename std::enable_if<!std::is_function<T>::value>::type>
inline __attribute__((always_inline)) void selfmon_keep_(const T &value)
{
	selfmon_keep_(value, selfmon_place_<T>());
}

template <typename T, typename = typename std::enable_if<std::is_function<T>::value>::type>
inline __attribute__((always_inline)) void selfmon_keep_(T *function)
{
	SELFMON_READ_("r", function);
}

template <typename T> inline __attribute__((always_inline)) void selfmon_hide_(T &variable)
{
	selfmon_hide_(variable, selfmon_place_<T>());
}
}
#define SELFMON_KEEP_(...) selfmon_keep_(__VA_ARGS__)
#define SELFMON_HIDE_(...) selfmon_hide_(__VA_ARGS__)
#else
/* Even a statement that is not chosen must compile, so it gets an operand that suits it. */
#define SELFMON_OR_(condition, value, type) __builtin_choose_expr(condition, value, *(type *)0)
#define SELFMON_OF_CLASS_(low, high, value, type)                                                  \
	SELFMON_OR_(__builtin_classify_type(value) >= (low) &&                                     \
			    __builtin_classify_type(value) <= (high),                              \
		    value, type)
#define SELFMON_IS_POINTER_(value)                                                                 \
	__builtin_types_compatible_p(__typeof__(value), __typeof__(&*(value)))
#define SELFMON_IS_WORD_(class, value)                                                             \
	((class) == 5 ? SELFMON_IS_POINTER_(SELFMON_OF_CLASS_(5, 5, value, int *))                 \
		      : (class) >= 1 && (class) <= 4 &&                                            \
				sizeof(+SELFMON_OF_CLASS_(1, 4, value, int)) <= sizeof(void *))
#define SELFMON_IS_REAL_(class, value)                                                             \
	(sizeof(SELFMON_OF_CLASS_(8, 8, value, char)) == 4 ||                                      \
	 sizeof(SELFMON_OF_CLASS_(8, 8, value, char)) == 8 ||                                      \
	 SELFMON_IS_VECTOR_(class,                                                                 \
			    sizeof(SELFMON_OR_((class) == -1 || (class) == 19, value, char))))
/* clang-format off */
#define SELFMON_TOUCH_(touch, value) \
	__extension__({ \
		enum { \
			selfmon_class = __builtin_classify_type(value), \
			selfmon_word = SELFMON_IS_WORD_(selfmon_class, value), \
			selfmon_real = SELFMON_IS_REAL_(selfmon_class, value) \
		}; \
		if (selfmon_word) \
			touch("r", SELFMON_OR_(selfmon_word, value, int)); \
		else if (selfmon_real) \
			touch(SELFMON_ARCH_REAL_REGISTER, SELFMON_OR_(selfmon_real, value, double)); \
		else \
			touch("m", SELFMON_OR_(!selfmon_word && !selfmon_real, value, int)); \
	})
/* clang-format on */
#define SELFMON_KEEP_(...)                                                                         \
	__extension__({                                                                            \
		__auto_type selfmon_kept = (__VA_ARGS__);                                          \
		SELFMON_TOUCH_(SELFMON_READ_, selfmon_kept);                                       \
	})
#define SELFMON_HIDE_(...) SELFMON_TOUCH_(SELFMON_CHANGE_, (__VA_ARGS__))
#endif

/* Makes the compiler assume that any memory whose address has escaped is read and written here. */
#define SELFMON_CLOBBER() __asm__ __volatile__("" : : : "memory")

/*
 * Makes the compiler compute a value although nothing uses it, and acts as SELFMON_CLOBBER(). The
 * memory behind a pointer counts as used. In C the value is copied, so pass a large struct by its
 * address.
 */
#define SELFMON_KEEP(...) SELFMON_KEEP_(__VA_ARGS__)

/*
 * Makes the compiler forget a variable's value, so that it cannot move work on it out of the loop.
 */
#define SELFMON_HIDE(...) SELFMON_HIDE_(__VA_ARGS__)

#endif
