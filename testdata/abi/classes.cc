// A C++ library with one change for each macro, like library.c.
namespace app {
struct Base {
  virtual ~Base();
#ifdef VIRTUAL_INSERT
  virtual int early();
#endif
#ifdef VIRTUAL_SWAP
  virtual int second();
  virtual int first();
#else
  virtual int first();
  virtual int second();
#endif
  int id;
};

struct Extra {
  long extra;
};

template <class T> struct Box {
#ifdef TEMPLATE_MEMBER
  T spare;
#endif
  T value;
};

struct Widget : Base
#ifdef BASE_ADD
    , Extra
#endif
{
  ~Widget() override;
  int first() override;
#ifdef VIRTUAL_APPEND
  virtual int last();
#endif
#ifdef OK_METHOD_ADD
  int plain();
#endif
  Box<char> *box;
};

Base::~Base() {}
int Base::first() { return 1; }
int Base::second() { return 2; }
Widget::~Widget() {}
int Widget::first() { return box->value; }
#ifdef VIRTUAL_INSERT
int Base::early() { return 3; }
#endif
#ifdef VIRTUAL_APPEND
int Widget::last() { return 4; }
#endif
#ifdef OK_METHOD_ADD
int Widget::plain() { return 5; }
#endif
}
