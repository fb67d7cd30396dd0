// SPDX-License-Identifier: GPL-2.0-only
/* The forms of lists, masks and files of sizes that are accepted, and those that are refused. */
#include "harness.h"
#include "base/message.h"
#include "input/parse.h"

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
		{ "00000010,0,0", "error" }, { "00080000,,,,0", "error" }, { "hex:10,0,0", "68" },
		{ "1,2abc,3", "error" }, { "hex:1,a,3", "0-1,33,35,64" }, { "f,0", "error" },
		{ "01,02", "error" }, { "00000010 00000020", "error" }, { "8,0", "0,8" },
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

TEST(sizes_as_programs_print_them)
{
	static const char *const texts[] = {
		/* pandas, as CSV, with tabs and as Markdown; R as CSV. */
		",size,count\n0,64,900\n1,1500,90\n2,9000,10\n",
		"\tsize\tcount\n0\t64\t900\n1\t1500\t90\n2\t9000\t10\n",
		"|    | size | count |\n|---:|--:|--:|\n| 0 | 64 | 900 |\n|1|1500|90|\n|2|9000|10|\n",
		"\"\",\"size\",\"count\"\n\"1\",64,900\n\"2\",1500,90\n\"3\",9000,10\n",
		/* Other columns. */
		"total bytes,size,count\n57600,64,900\n135000,1500,90\n90000,9000,10\nTotal,,1000\n",
		"cum_count,n_bytes,calls\n900,64,900\n990,1500,90\n1000,9000,10\n",
		/* psql, mysql and uniq -c. */
		" size | count \r\n------+-------\n   64 | 900\n 1500 | 90\n 9000 | 10\n(3 rows)\n",
		"+--+--+\n| len | n |\n+--+--+\n|64|900|\n|1500|90|\n|9000|10|\n+--+--+\n3 rows in set",
		"    900 64\n     90 1500\n     10 9000\n",
		"size count\n64 900\n1500 90\n9000 10\n", "9000,10\n1500,90\n64,900\n",
		"size\n64,900\n1500,90\n9000,10\n",
		/* bpftrace, BCC and ftrace. */
		"Attaching 1 probe...\n^C\n\n@[9000]: 10\n@[1500]: 90\n@[64]: 900\n\n@total: 1000\n$ ",
		"{\"type\": \"attached_probes\", \"data\": {\"probes\": 1}}\n"
		"{\"type\": \"map\", \"data\": {\"@\": {\"9000\": 10, \"1500\": 90, \"64\": 900}}}\n",
		" bytes : count  distribution\n 64 : 900 |***|\n 1500 : 90 |*|\n 9000 : 10 | |\n",
		"# event histogram\n#\n\n{ len: 9000 } hitcount: 10\n{ len: 1500 } hitcount: 90\n"
		"{ len:   64 } hitcount:  900\n\nTotals:\n  Hits: 1000\n  Entries: 3\n  Dropped: 0\n",
		"# trigger info: hist:keys=cpu,len.hex:vals=hitcount\n{ cpu: 0, len: 40 } hitcount: 800\n"
		"{ cpu: 1, len: 40 } hitcount: 100\n{ cpu: 0, len: 5dc } hitcount: 90\n"
		"{ cpu: 0, len: 2328 } hitcount: 10\n",
	};
	struct pairs mix;

	for_each_in(text, texts, ARRAY_SIZE(texts)) {
		EXPECT_STREQ("64x900 1500x90 9000x10", mix_of(*text))
			TH_LOG("%s", *text);
		if (!parse_sizes(mem_copy(*text), &mix))
			EXPECT_NE(NULL, strstr(mix.summary, "1000 operations of 64 to 9000 bytes"));
	}
}

TEST(units_and_thousands)
{
	static const char *const cases[][2] = {
		{ "size\n\"1,500\"\n\"9,216\"\n64\n", "64x1 1500x1 9216x1" },
		{ "64,900\n\"1,500\",90\n", "64x900 1500x90" },
		{ ",size\n0,64\n1,1500\n", "64x1 1500x1" },
		{ "SizeKB,Count\n4,900\n64,90\n", "4096x900 65536x90" },
		{ "sizekb count\n4 900\n64 90\n", "4096x900 65536x90" },
		{ "size (KiB) count\n4 900\n1M 90\n", "4096x900 1048576x90" },
		{ "Sizes in KB\nsize,count\n4,900\n", "4096x900" },
		{ "Sizes (KiB)\n4\n", "4096x1" },
		{ "Sizes (M1 laptop)\n4\n", "4x1" },
		{ "Copies in KiB,\nsize,count\n4,900\n", "4096x900" },
		{ "size (M),count\n1,900\n", "1048576x900" },
		{ "size,count,total in KiB\n4,900,3\n", "4x900" },
		{ "Copy sizes, 2026\nsize,count\n4,900\n", "4x900" },
		{ "Run 2\n\nsize,count\n4,900\n", "4x900" },
		{ "size,unit,count\n4,KB,9\n64,B,1\n", "64x1 4096x9" },
		{ "comm,size\nsshd,64\nsshd,64\n", "64x2" },
		{ "count,size,\n2,64,0\n1,1\u00a0500,1\n", "64x2 1500x1" },
		{ "count size_kb\n9,4\n", "4096x9" },
		{ ",64,9\n,128,1\n", "64x9 128x1" },
		{ "Copy sizes\n64 9\n128 1\n", "64x9 128x1" },
		{ "@kbytes[4]: 9\n", "4096x9" },
	};

	for_each_in(each, cases, ARRAY_SIZE(cases))
		EXPECT_STREQ((*each)[1], mix_of((*each)[0]));
}

TEST(a_bucket_is_spread_from_end_to_end)
{
	static const struct {
		const char *text;
		u32 low, high;
		double mean;
	} cases[] = {
		{ "@:\n[64, 128)  6 |@@@|\n[128, 256) 0 | |\n[1K, 2K)  2 |@|\n", 64, 2047, 455.5 },
		{ "bytes : count distribution\n64 -> 127 : 6 |***|\n", 64, 127, 95.5 },
		{ "Kbytes : count distribution\n4 -> 7 : 6 |***|\n", 4096, 8191, 6143.5 },
		{ "{ len: ~ 2^7  } hitcount: 6\n", 65, 128, 96.5 },
		{ "{ len: ~ 100-199 } hitcount: 4000000000\n", 100, 199, 149.5 },
		{ "{\"type\": \"hist\", \"data\": {\"@\": [{\"max\": -1, \"count\": 0},\n"
		  "{\"min\": 64, \"max\": 127, \"count\": 6}]}}", 64, 127, 95.5 },
	};
	struct pairs mix;

	for_each_in(each, cases, ARRAY_SIZE(cases)) {
		double bytes = 0, count = 0, odd = 0;

		ASSERT_EQ(0, parse_sizes(mem_copy(each->text), &mix));
		for_each_in(pair, mix.at, mix.nr) {
			bytes += (double)pair->a * pair->b;
			count += pair->b;
			odd += pair->a % 2;
		}
		EXPECT_EQ((int)(2 * each->mean), (int)(2 * bytes / count + 0.5));
		EXPECT_GE(mix.at[0].a, each->low);
		EXPECT_LE(mix.at[mix.nr - 1].a, each->high);
		EXPECT_GE(mix.nr, 64);
		EXPECT_GT(odd, 16);
	}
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
		{ "size\nNaN\n1500\n", "line 2" },
		{ "size,copies\n64,none\n128,5\n", "line 3" },
		{ "copies size\n9 64\n1 128\n", "'copies' the count" },
		{ "1,500\n9,216\n", "thousands" },
		{ "size,count\n1,500,90\n", "3 fields" },
		{ "0 64\n1 1500\n2 9000\n", "number the rows" },
		{ "900 64\n90 1500\n10 9000\n", "either column" },
		{ "900\t64\n90\t1500\n10\t9000\n", "either column" },
		{ "copies,payload\n900,64\n90,1500\n", "line 1: the header names no size" },
		{ "Sizes in pages\n1\n2\n", "in pages" },
		{ "   size\n0    64\n1  1500\n", "number the rows" },
		{ "size\n8,192\n16,384\n", "thousands" },
		{ "Anzahl;Size\n900;64\n", "'Anzahl' the count" },
		{ "size,total bytes\n64,57600\n", "'total bytes' the count" },
		{ "bytes_req,bytes_alloc,count\n60,64,1\n", "both be the size" },
		{ "size (pages),count\n1,2\n", "in pages" },
		{ "call count size\n900 64\n90 1500\n", "header" },
		{ "  size count\n1 64 900\n", "3 fields where the header has 2" },
		{ "@a[64]: 1\n@b[128]: 1\n", "line 2: a second" },
		{ "@[64]: 1\n\n@[64]: 2\n", "line 3: a second" },
		{ "@[64]: 1\nLost 5 events\n@[128]: 2\n", "line 2" },
		{ "@[64]: 1\n@[128]:\n@[256]: 1\n", "line 2" },
		{ "@[sshd, 64]: 1\n", "size alone" },
		{ "@usecs:\n[2, 4) 1 |@|\n", "in usecs" },
		{ "@:\n[2, 4) 1 |@|\n[4, ...) 3 |@@@|\n", "line 3: 3 values" },
		{ "@:\n(..., 0) 2 |@|\n[2, 4) 1 |@|\n", "negative" },
		{ "@[a]:\n[2, 4) 1 |@|\n\n@[b]:\n[4, 8) 1 |@|\n", "line 4" },
		{ "{ common_pid: 12 } hitcount: 3  bytes_req: 640\n", "no key is a size" },
		{ "{ len: 64 } hitcount: 3\nTotals:\n Dropped: 7\n", "dropped 7" },
		{ "{\"type\": \"map\", \"data\": {\"@\": {\"64\": 9", "cut short" },
		{ "1,4294967295\n1,1\n", "limit" },
	};

	for_each_in(each, cases, ARRAY_SIZE(cases)) {
		EXPECT_NE(NULL, strstr(mix_of((*each)[0]), (*each)[1]))
			TH_LOG("%s gave %s", (*each)[0], mix_of((*each)[0]));
	}
}

TEST_HARNESS_MAIN
