// SPDX-License-Identifier: GPL-2.0-only
#include "harness.h"
#include "base/message.h"
#include "parse/parse.h"

static const struct kb_param count = { .name = "n", .max = 1 << 24, .names = "all" };

static const char *list_of(const char *text, const struct kb_param *param)
{
	struct fields words = {};
	struct values values;
	char *out = NULL;

	fields_add_number(&words, "l2", 512);
	if (parse_list(text, param, &words, &values))
		return "error";
	for_each_in(value, values.at, values.nr)
		mem_join(&out, " ", "%lld", *value);
	return out;
}

TEST(lists)
{
	static const char *const cases[][2] = {
		{ "64,100,4K", "64 100 4096" }, { "4k, 4KB ,4KiB", "4096 4096 4096" },
		{ "0x10,010,1M", "16 10 1048576" }, { "60-63", "60 61 62 63" },
		{ "64..1K", "64 128 256 512 1024" }, { "0..5", "0 1 2 4" }, { "3..13", "3 6 12" },
		{ "L2,ALL", "512 -2" }, { "16M", "16777216" }, { "16777217", "error" },
		{ "", "error" }, { "1,", "error" }, { "-1", "error" }, { "1.5", "error" },
		{ "4Q", "error" }, { "9-3", "error" }, { "0x", "error" }, { "1-", "error" },
		{ "18446744073709551616", "error" }, { "17179869184G", "error" },
		{ "1-16M", "error" },
	};

	for_each_in(each, cases, ARRAY_SIZE(cases))
		EXPECT_STREQ((*each)[1], list_of((*each)[0], &count));
}

TEST(percentages)
{
	struct kb_param density = { .kind = KBENCH_KIND_PERCENT, .max = 100 * KB_PERCENT };

	EXPECT_STREQ("5000 125000 1000000", list_of("0.5,12.5%,100", &density));
	EXPECT_STREQ("10000 20000 30000", list_of("1-3", &density));
	EXPECT_STREQ("error", list_of("101", &density));
	EXPECT_STREQ("error", list_of("nan", &density));
}

static const char *mask_of(const char *text, u64 bits)
{
	struct pairs mask;

	return parse_mask(text, bits, &mask) ? "error" : mask.label;
}

TEST(masks)
{
	static const char *const cases[][2] = {
		{ "0-3,8", "0-3,8" }, { "8,0-2,3\n", "0-3,8" }, { "0x10F", "0-3,8" },
		{ "10f", "0-3,8" }, { "00000001,000000f0", "4-7,32" }, { "3,00000000", "32-33" },
		{ "hex:3", "0-1" }, { "list:3", "3" }, { "0003", "0-1" }, { "1,3", "1,3" },
		{ "0-15:2/8", "0-1,8-9" }, { "60-N", "60-63" }, { "all:1/32", "0,32" },
		{ "isolcpus=domain,managed_irq,2-5", "2-5" }, { "nohz_full=3", "3" },
		{ "Cpus_allowed:\t3", "0-1" }, { "Cpus_allowed_list:\t3", "3" }, { "0x0", "none" },
		{ "3", "error" }, { "", "error" }, { "3-1", "error" }, { "0-7:3/2", "error" },
		{ "0-7:1", "error" }, { "1-", "error" }, { "xyz", "error" }, { "ff,,ff", "error" },
		{ "list:16777216", "error" }, { "f,123456789", "error" }, { "@/none", "error" },
	};

	for_each_in(each, cases, ARRAY_SIZE(cases))
		EXPECT_STREQ((*each)[1], mask_of((*each)[0], 64));
	mask_of("3", 0);
	EXPECT_NE(NULL, strstr(failure(), "list:3 or hex:3"));
	EXPECT_STREQ("error", mask_of("1-N", 0));
}

TEST(a_mask_is_the_same_in_hex_and_as_a_list)
{
	u64 state = 1;

	for (int round = 0; round < 200; round++) {
		char *hex = NULL, *list = mem_copy("list:");

		for (int group = kb_random_below(&state, 6); group >= 0; group--) {
			u32 word = kb_random(&state) & kb_random(&state);

			mem_join(&hex, ",", "%08x", word);
			for (int bit = 0; bit < 32; bit++)
				if (word >> bit & 1)
					mem_join(&list, "", "%d,", 32 * group + bit);
		}
		ASSERT_STRNE("error", mask_of(list, 0));
		ASSERT_STREQ(mask_of(list, 0), mask_of(mem_printf("hex:%s", hex), 0));
	}
}

static const char *mix_of(const char *text)
{
	struct pairs mix;
	char *out = NULL;

	if (parse_sizes(mem_copy(text), &mix))
		return failure();
	for_each_in(pair, mix.at, mix.nr)
		mem_join(&out, " ", "%ux%u", pair->a, pair->b);
	return out;
}

TEST(sizes_as_people_save_them)
{
	static const char *const texts[] = {
		"64,2\n4096,1\n", "size,count\r\n64,2\r\n4096,1", "64;2\r4096;1\r",
		"Count\tSize\n2\t64\n1\t4096\n", "  64   2\n4096   1\n", "64 B 2\n4 KiB 1\n",
		"Copy sizes in 2026\n\nsize,count\n,\n64,2\n\n4096,1\n,,\n",
		"\"size\",\"count\"\n\"64\",\"2\"\n\"4,096\",\"1\"\n", "64.0,2.0\n4096.0,1.0\n",
		"# size count\n64 2 # hot\n4096 1\n", "name,size,calls\nskb,64,2\npage,4096,1\n",
		"64\n4K\n0x40\n", "64, 64, 4096\n", "size\n64\n64\n4096\n", "64,2\n7,0\n4096,1\n",
		"size (bytes);count\n64;2\n4 096;1\n", "sep=;\nsize;count\n64;2\n4096;1\n",
		"6.4E+01,2\n4.096e+3,1\n",
	};

	for_each_in(text, texts, ARRAY_SIZE(texts))
		EXPECT_STREQ("64x2 4096x1", mix_of(*text));
}

TEST(bad_sizes_name_their_line_and_cause)
{
	static const char *const cases[][2] = {
		{ "64,2\n12x,1\n", "line 2" },
		{ "12x\n64\n", "line 1" },
		{ "-5\n64\n", "line 1" },
		{ "64,2\r\n\r\n128\r\n", "line 3" },
		{ "64\nmany\n", "line 2" },
		{ "64;1\n1.024;1\n", "line 2" },
		{ "2G\n", "limit" },
		{ "size,count\n#REF!,2\n64,1\n", "line 2" },
		{ "64,128\n", "two sizes" },
		{ "1,024\n2,048\n", "thousands" },
		{ "1,2,3\n4,5,6\n", "header" },
		{ "size,count\n", "no sizes" },
		{ "", "no sizes" },
		{ "size,count\n64\n", "line 2" },
		{ "1,4294967295\n1,1\n", "limit" },
	};

	for_each_in(each, cases, ARRAY_SIZE(cases)) {
		EXPECT_NE(NULL, strstr(mix_of((*each)[0]), (*each)[1]))
			TH_LOG("%s gave %s", (*each)[0], mix_of((*each)[0]));
	}
}

TEST_HARNESS_MAIN
