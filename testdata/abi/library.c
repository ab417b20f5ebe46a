/* A library with one change for each macro. The tests build it as it is, and with each macro defined. */
#ifdef TYPEDEF_TARGET
typedef long count_t;
#else
typedef int count_t;
#endif

enum colour {
  RED,
#ifdef ENUM_INSERT
  AMBER,
#endif
  GREEN,
#ifndef ENUM_REMOVE
  BLUE,
#endif
#ifdef OK_ENUM_APPEND
  BLACK,
#endif
};

struct point {
#ifdef MEMBER_SWAP
  int y, x;
#elif defined OK_MEMBER_RENAME
  int across, y;
#elif defined MEMBER_TYPE
  float x;
  int y;
#else
  int x, y;
#endif
#ifdef MEMBER_APPEND
  int z;
#endif
};

struct shape {
  struct shape *next;
  struct point *corner;
  enum colour colour;
#ifdef BITFIELD
  unsigned low : 4, high : 4;
#else
  unsigned low : 3, high : 5;
#endif
  union {
    long whole;
#ifdef ARRAY_LENGTH
    char bytes[16];
#else
    char bytes[8];
#endif
  };
#ifdef CALLBACK
  int (*draw)(double);
#else
  int (*draw)(int);
#endif
};

struct hidden {
#ifdef OK_UNREACHABLE
  long more;
#endif
  int value;
};
static volatile struct hidden hidden;

#ifdef VARIABLE_SIZE
int table[8];
#else
int table[4];
#endif

#ifdef VARIABLE_TYPE
float level;
#else
int level;
#endif

#ifdef OK_TYPEDEF_RENAME
typedef int amount_t;
amount_t area(struct shape *shape) { return shape->corner->y + hidden.value; }
#else
count_t area(struct shape *shape) { return shape->corner->y + hidden.value; }
#endif

#ifdef PARAMETER_ADD
int scale(int by, int again) { return by * again; }
#elif defined PARAMETER_TYPE
int scale(long by) { return by * 3; }
#elif defined RESULT
double scale(int by) { return by * 3; }
#elif defined OK_BODY
int scale(const int factor) { return factor * factor + 7; }
#elif !defined REMOVE
int scale(int by) { return by * 3; }
#endif

#ifdef OK_ADD
int fresh(void) { return 1; }
#endif
