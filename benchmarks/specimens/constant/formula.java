public class Main {
    public static void main(String[] args) {
        long n = new java.util.Scanner(System.in).nextLong();
        System.out.println(n * (n + 1) / 2);
    }
}
