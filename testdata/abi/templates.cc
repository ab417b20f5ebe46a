// Code whose sizes are easy to count wrongly: constructors are aliases, and operator<< has angle brackets.
template <class T> struct Stream {
  Stream(T first);
  T last;
};
template <class T> Stream<T>::Stream(T first) : last(first * 3) {}
template <class T> Stream<T> &operator<<(Stream<T> &stream, T value) {
  stream.last += value;
  return stream;
}
template struct Stream<int>;
template struct Stream<double>;
template Stream<int> &operator<<(Stream<int> &, int);
template Stream<double> &operator<<(Stream<double> &, double);

char zeros[100000];
thread_local long own = 1;
int main() { return zeros[own]; }
