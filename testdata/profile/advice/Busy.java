public class Busy {
  static long leaf(long total) {
    for (int index = 0; index < 3000; index++) total += (index + total) % 1003;
    return total;
  }

  static long middle(long total) {
    return leaf(total) + 1;
  }

  public static void main(String[] arguments) {
    long total = 0;
    for (int round = 0; round < 20000; round++) total = middle(total);
    System.out.println(total);
  }
}
