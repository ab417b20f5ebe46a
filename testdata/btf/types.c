// Every kind of type that clang writes, layouts that are hard to reproduce, and a value of each sort.
#define SEC(name) __attribute__((section(name), used))
#ifdef __clang__
#define TAG(text) __attribute__((btf_decl_tag(text)))
#define USER __attribute__((btf_type_tag("user")))
#else
#define TAG(text)
#define USER
#endif

typedef unsigned char u8;
typedef unsigned long long u64;

enum color { RED, GREEN = 5, BLUE = -2 };
enum __attribute__((packed)) small { TINY = 1, LARGEST = 200 };
enum wide { FAR = 0x100000000ULL, FARTHEST = 0xffffffffffffffffULL };
enum signed_wide { LEAST = -0x7fffffffffffffffLL - 1, MOST = 0x7fffffffffffffffLL };
struct opaque;
union hidden;

struct point {
	short x, y;
};

struct record {
	char initial;
	u64 total;
	unsigned ready : 1;
	int delta : 5;
	unsigned : 4;
	enum color shade : 4;
	union {
		unsigned word;
		struct {
			u8 first, second;
		};
	};
	struct point corners[2];
	char name[8];
	u8 address[3];
	_Bool is_set;
	double ratio;
	float scale;
} TAG("checked");

struct __attribute__((packed)) tight {
	char tag;
	u64 value;
	unsigned straddles : 30;
	unsigned rest : 10;
};

struct spaced {
	char first;
	int second __attribute__((aligned(64)));
	char third;
	int : 0;
	char fourth : 3;
	long far __attribute__((aligned(8192)));
};

union roomy {
	char one;
	struct tight two;
} __attribute__((aligned(32)));

#pragma pack(2)
struct half_packed {
	char tag;
	long value;
	enum small size;
};
#pragma pack()

struct extended {
	char before;
	struct point;
};

typedef int (*handler)(const char *restrict format, ...);
typedef struct node node_t;

struct node {
	node_t *next;
	const volatile int *const fixed;
	int (*rows)[4];
	void (*(*factory)(struct opaque *, union hidden *))(int);
	handler handlers[2][3];
	int USER *outside TAG("member");
	enum { INNER_A, INNER_B } one, two;
};

struct packet {
	short length;
	int items[];
};

struct record record = {
	.initial = 'A', .total = 0x1122334455667788, .ready = 1, .delta = -3, .shade = BLUE, .word = 0x01010101,
	.corners = {{1, -2}, {3, 4}}, .name = "sda", .address = {10, 0, 255}, .is_set = 1, .ratio = 2.5, .scale = -0.75,
};
struct tight tight = {'t', 7, 0x2aaaaaab, 513};
__int128 negative = -((__int128)1 << 100);
unsigned __int128 huge = ~(unsigned __int128)0;
enum wide wide = FARTHEST;
enum signed_wide signed_wide = LEAST;
enum small small = LARGEST;
enum color unnamed = 77;
char binary[4] = {1, 2, 0, 3};
static volatile int private SEC(".data") = -1;

struct spaced *spaced;
union roomy *roomy;
struct half_packed *half_packed;
struct extended *extended;
struct node *node;
struct packet *packet;

// A function may share a struct's name.
int point(struct point *where TAG("parameter"), int scale)
{
	return where->x * scale;
}
