package io.silt.internal.pipeline.step;

import io.silt.internal.util.Micros;
import io.silt.internal.util.Span;
import java.time.Duration;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/** How event time is cut into windows. */
public sealed interface WindowSpec {
    /** How far before a window's end its rows can lie; for sessions, its last row. */
    Duration reach();

    /** Tumbling windows by the calendar and the clock of a zone. */
    record Calendar(Span size, ZoneId zone) implements WindowSpec {
        public Calendar {
            requirePositive(size.longest(), "size");
        }

        @Override
        public Duration reach() {
            return size.longest().plusHours(1);
        }

        @Override
        public String toString() {
            return size + " in " + zone;
        }
    }

    /** Windows of one size, of which one starts at the epoch plus the offset. They tumble when the slide equals the size. */
    record Sliding(Duration size, Duration slide, Duration offset) implements WindowSpec {
        private static final int MAX_OVERLAP = 10_000;

        public Sliding {
            requirePositive(size, "size");
            requirePositive(slide, "slide");
            if (slide.compareTo(size) > 0) {
                throw new IllegalArgumentException(
                        "the slide is longer than the size, so some rows would be in no window");
            }
            if (size.dividedBy(slide) > MAX_OVERLAP) {
                throw new IllegalArgumentException(
                        "each row would be in over " + MAX_OVERLAP + " windows. Take a longer slide");
            }
        }

        public Sliding(Duration size, Duration slide) {
            this(size, slide, Duration.ZERO);
        }

        @Override
        public Duration reach() {
            return size;
        }

        public boolean tumbles() {
            return slide.equals(size);
        }

        /** Whether a window ends after one time and at or before another, in microseconds. */
        public boolean endWithin(long after, long until) {
            return firstEndAfter(after) <= until;
        }

        public long firstEndAfter(long time) {
            return time + 1 + Math.floorMod(Micros.of(offset.plus(size)) - time - 1, Micros.of(slide));
        }

        @Override
        public String toString() {
            return size + " every " + slide + (offset.isZero() ? "" : " from " + offset);
        }
    }

    /**
     * Windows that last until no row has come for the gap.
     *
     * @param longest how long after its start a session ends in any case, so that the next row starts another
     */
    record Sessions(Duration gap, @Nullable Duration longest) implements WindowSpec {
        public Sessions {
            requirePositive(gap, "gap");
            if (longest != null) {
                requirePositive(longest, "longest length");
            }
        }

        public Sessions(Duration gap) {
            this(gap, null);
        }

        @Override
        public Duration reach() {
            return gap;
        }

        @Override
        public String toString() {
            return "sessions with a gap of " + gap + (longest == null ? "" : ", at most " + longest + " long");
        }
    }

    private static void requirePositive(Duration duration, String name) {
        if (Micros.of(duration) <= 0) {
            throw new IllegalArgumentException("the " + name + " must be longer than zero");
        }
    }
}
