package io.silt.internal.pipeline.step;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WindowSpecTest {
    private static final long SECOND = 1_000_000;

    @ParameterizedTest
    @CsvSource({
        "5, 5, 0, -5 0 5",
        "5, 5, 2, -3 2 7",
        "5, 5, -1, -6 -1 4",
        "5, 5, 13, -7 -2 3 8",
        "7, 5, 0, -3 2 7",
        "7, 5, 1, -7 -2 3 8"
    })
    void aWatermarkClosesASlidingWindowExactlyAtItsEnd(int size, int slide, int offset, String ends) {
        WindowSpec.Sliding windows =
                new WindowSpec.Sliding(Duration.ofSeconds(size), Duration.ofSeconds(slide), Duration.ofSeconds(offset));

        assertThat(LongStream.rangeClosed(-7, 8)
                        .filter(second -> windows.endWithin(second * SECOND - 1, second * SECOND))
                        .mapToObj(String::valueOf))
                .containsExactly(ends.split(" "));
        assertThat(LongStream.rangeClosed(-7, 8))
                .noneMatch(second -> windows.endWithin(second * SECOND, (second + 1) * SECOND - 1));
    }
}
