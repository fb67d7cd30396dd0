// SPDX-License-Identifier: GPL-2.0-only
/* Formatting and parsing numbers, as /proc and /sys do. */
#include <kbench/operation.h>
#include <linux/kernel.h>

/* So many that no branch predictor learns their lengths. */
#define NR_NUMBERS	4096

static struct number {
	u64 value;
	char decimal[22];
	char hex[18];
} *numbers;

/* The reference, which shares no code with the kernel's. */
static void spell(char *text, u64 value, u32 base)
{
	char digits[20];
	int nr = 0;

	do {
		digits[nr++] = "0123456789abcdef"[do_div(value, base)];
	} while (value);
	while (nr)
		*text++ = digits[--nr];
}

/* Counters are mostly small, so half have at most 16 bits. */
KBENCH_SETUP()
{
	struct number *number;

	numbers = kbench_alloc(kb->in, NR_NUMBERS * sizeof(*numbers), KB_HEAP);
	if (!kb_allocated(numbers))
		return;
	for (number = numbers; number < numbers + NR_NUMBERS; number++) {
		number->value = kb_any() >> (63 - kb_below(kb_below(2) ? 16 : 64));
		spell(number->decimal, number->value, 10);
		spell(number->hex, number->value, 16);
	}
}

#define any_number()	(&numbers[kb_below(NR_NUMBERS)])

KBENCH_OP(snprintf_decimal, "snprintf() of one number with %llu")
{
	const struct number *number = any_number();
	char text[24];

	kb_keep(snprintf(text, sizeof(text), "%llu", number->value));
	kb_verify(!strcmp(text, number->decimal));
}

KBENCH_OP(snprintf_hex, "snprintf() of one number with %llx")
{
	const struct number *number = any_number();
	char text[24];

	kb_keep(snprintf(text, sizeof(text), "%llx", number->value));
	kb_verify(!strcmp(text, number->hex));
}

KBENCH_OP(snprintf_line, "snprintf() of a line with a name, padded numbers and an IPv4 address")
{
	static const char start[] = "eth0    :   42 002a 192.0.2.1 ";
	static const u8 address[] = { 192, 0, 2, 1 };
	const struct number *number = any_number();
	char text[64];

	kb_keep(snprintf(text, sizeof(text), "%-8s: %4d %04x %pI4 %llu", "eth0", 42, 42, address,
			 number->value));
	kb_verify(strstarts(text, start) && !strcmp(text + strlen(start), number->decimal));
}

KBENCH_OP(kstrtoull, "kstrtoull() of a decimal number")
{
	const struct number *number = any_number();
	u64 value = 0;

	kb_ok(kstrtoull(number->decimal, 0, &value));
	kb_verify(value == number->value);
}

KBENCH_OP(sscanf_hex, "sscanf() of one number with %llx")
{
	const struct number *number = any_number();
	u64 value = 0;
	int nr = sscanf(number->hex, "%llx ", &value);

	kb_equal(nr, 1);
	kb_verify(value == number->value);
}
