package io.silt.internal.source;

import static java.util.stream.Collectors.joining;

import com.azure.core.util.Context;
import com.fasterxml.jackson.databind.JsonNode;
import io.silt.SiltException;
import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Lineage;
import io.silt.internal.storage.StorageException;
import io.silt.internal.util.Clocks;
import io.silt.internal.util.Json;
import io.silt.internal.util.Micros;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Several sources as one, with their columns matched by name. Each has a position of its own, and the slowest holds
 * event time back.
 */
public final class UnionSource implements Source {
    private static final Logger LOG = LoggerFactory.getLogger(UnionSource.class);

    // Closer to the leader than this, a source just holds, which spares asking a hub on every batch.
    private static final long IN_STEP = Micros.of(Duration.ofSeconds(30));

    /**
     * One of the sources.
     *
     * @param live whether its rows come from a hub, which can confirm that whatever it gets next is newer
     * @param upstreamDrained whether the tables before it have passed on all that there is
     */
    public record Member(Source source, boolean live, BooleanSupplier upstreamDrained) {}

    /**
     * What the reader asks of the union.
     *
     * @param idle how long a source that is not live must be silent to stop holding; null for ever
     * @param unsettles whether a backlog must stop the watermarks downstream, for want of an event time here
     */
    public record Pacing(@Nullable Duration idle, boolean unsettles) {}

    /** {@code lastRows} is when it last gave any, or when the reading began. */
    record Part(@Nullable JsonNode position, boolean settled, long arrival, long lastRows) {}

    record Position(List<Part> parts, boolean settled) {}

    private final List<Member> members;
    private final Pacing pacing;
    private final Schema schema;
    private final Schema metadata;

    public UnionSource(List<Member> members, Pacing pacing) {
        this.members = members;
        this.pacing = pacing;
        this.schema =
                byName(members.stream().map(member -> member.source.schema()).toList());
        this.metadata =
                byName(members.stream().map(member -> member.source.metadata()).toList());
    }

    public static Schema byName(List<Schema> schemas) {
        return schemas.stream()
                .reduce((all, next) -> {
                    all.conflictWith(next).ifPresent(conflict -> {
                        throw new IllegalArgumentException("the sources disagree: "
                                + conflict.replace("is stored as", "is").replace("but is now", "and in a later one"));
                    });
                    return all.evolve(next);
                })
                .orElseThrow();
    }

    /** A member's own position within the union's. */
    public static @Nullable JsonNode positionOf(int member, @Nullable JsonNode union) {
        return union == null ? null : union.path("parts").path(member).get("position");
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    public Schema metadata() {
        return metadata;
    }

    private Position decode(@Nullable JsonNode stored, Context context) {
        return stored == null
                ? new Position(
                        Collections.nCopies(
                                members.size(), new Part(null, true, Micros.NEVER, Micros.of(context.now()))),
                        true)
                : new Position(
                        IntStream.range(0, members.size())
                                .mapToObj(i -> {
                                    Part part = Json.MAPPER.convertValue(
                                            stored.path("parts").path(i), Part.class);
                                    return new Part(positionOf(i, stored), part.settled, part.arrival, part.lastRows);
                                })
                                .toList(),
                        stored.path("settled").asBoolean());
    }

    // The first folder keeps its memory of files when other sources join it, which a refresh checks.
    private Context own(int member, Context context) {
        long before = members.stream()
                .limit(member)
                .filter(each -> each.source.keepsState())
                .count();
        return new Context(
                context.session(),
                before == 0 ? context.state() : context.state().apart("-" + before),
                context.now(),
                Math.max(1, context.maxRows() / members.size()));
    }

    @Override
    public Optional<Batch> read(@Nullable JsonNode stored, Context context) {
        Position from = decode(stored, context);
        List<Part> parts = new ArrayList<>(from.parts);
        List<Batch> batches = new ArrayList<>();
        List<String> rows = new ArrayList<>(List.of(noRows()));
        for (int i = 0; i < members.size(); i++) {
            Part before = parts.get(i);
            Batch batch =
                    members.get(i).source.read(before.position, own(i, context)).orElse(null);
            if (batch != null) {
                boolean any = batch.count() > 0;
                parts.set(
                        i,
                        new Part(
                                batch.position(),
                                batch.settled(),
                                any ? batch.arrival() : before.arrival,
                                any ? Micros.of(context.now()) : before.lastRows));
                batches.add(batch);
                rows.add(asMember(i, batch.rows()));
            }
        }
        double done = batches.stream().mapToDouble(Batch::done).min().orElse(1);
        boolean settled = parts.stream().allMatch(Part::settled)
                && !(pacing.unsettles && (done < 1 || anyHubLags(parts, context)));
        if (batches.isEmpty() && settled == from.settled) {
            return Optional.empty();
        }
        return Optional.of(new Batch(
                rows.stream().map(query -> "(" + query + ")").collect(joining(" UNION ALL BY NAME ")),
                batches.stream().mapToLong(Batch::count).sum(),
                Json.MAPPER.valueToTree(new Position(parts, settled)),
                settled,
                done,
                batches.stream()
                        .map(Batch::waitingSince)
                        .min(Comparator.naturalOrder())
                        .orElse(context.now()),
                parts.stream().mapToLong(Part::arrival).max().orElseThrow()));
    }

    /** Gives a member's rows its number in their ids, and the metadata of the whole union. */
    private String asMember(int member, String rows) {
        String lineage = "struct_update(%s, row_id := %s + %s)"
                .formatted(Lineage.COLUMN, Lineage.ROW, (long) member << Lineage.SOURCE_SHIFT);
        String widened = "CAST(" + Lineage.METADATA + " AS " + metadata.sql() + ")";
        return "SELECT * REPLACE (%s AS %s, %s AS %s) FROM (%s)"
                .formatted(lineage, Lineage.COLUMN, widened, Lineage.METADATA, rows);
    }

    private boolean anyHubLags(List<Part> parts, Context context) {
        long leader = parts.stream().mapToLong(Part::arrival).max().orElseThrow();
        return IntStream.range(0, members.size())
                .anyMatch(i -> members.get(i).live
                        && parts.get(i).arrival < Micros.minus(leader, IN_STEP)
                        && !hasNothingUnread(i, parts.get(i), context));
    }

    @Override
    public long hold(Map<Integer, Long> greatest, @Nullable JsonNode stored, Context context) {
        List<Part> parts = decode(stored, context).parts;
        long leader = greatest.values().stream().max(Long::compare).orElse(Micros.NEVER);
        long hold = LogKeys.NO_HOLD;
        for (int i = 0; i < members.size(); i++) {
            long own = greatest.getOrDefault(i, Micros.NEVER);
            hold = Math.min(hold, members.get(i).source.hold(Map.of(), parts.get(i).position, own(i, context)));
            if (own < leader && (own >= leader - IN_STEP || !isReleased(i, parts.get(i), context))) {
                hold = Math.min(hold, own);
            }
        }
        return hold;
    }

    /** Beside a hub, any other source is history, which has ended once it is read. */
    private boolean isReleased(int member, Part part, Context context) {
        boolean silent = pacing.idle != null
                && (Micros.of(context.now()) - part.lastRows >= Micros.of(pacing.idle)
                        || Clocks.isInFuture(Micros.toInstant(part.lastRows), context.now()));
        return (silent || members.stream().anyMatch(Member::live)) && hasNothingUnread(member, part, context);
    }

    private boolean hasNothingUnread(int index, Part part, Context context) {
        Member member = members.get(index);
        try {
            return member.upstreamDrained.getAsBoolean() && member.source.isDrained(part.position, own(index, context));
        } catch (StorageException e) {
            throw e;
        } catch (SiltException e) {
            LOG.warn("A watermark waits for a source that cannot be asked: {}", e.getMessage());
            return false;
        }
    }

    @Override
    public boolean isDrained(@Nullable JsonNode stored, Context context) {
        return decode(stored, context).settled
                && IntStream.range(0, members.size())
                        .allMatch(i -> members.get(i).source.isDrained(positionOf(i, stored), own(i, context)));
    }

    @Override
    public Optional<Instant> oldestUnread(@Nullable JsonNode stored, Context context) {
        return IntStream.range(0, members.size())
                .boxed()
                .flatMap(i -> members.get(i).source.oldestUnread(positionOf(i, stored), own(i, context)).stream())
                .min(Comparator.naturalOrder());
    }

    @Override
    public Optional<String> missingHistory(Context context) {
        return IntStream.range(0, members.size())
                .boxed()
                .flatMap(i -> members.get(i).source.missingHistory(own(i, context)).stream())
                .findFirst();
    }

    @Override
    public void verify(@Nullable JsonNode stored) {
        IntStream.range(0, members.size()).forEach(i -> members.get(i).source.verify(positionOf(i, stored)));
    }

    @Override
    public void maySkip(String column, long before) {
        members.forEach(member -> member.source.maySkip(column, before));
    }

    @Override
    public void newRun(boolean onDemand) {
        members.forEach(member -> member.source.newRun(onDemand));
    }

    @Override
    public void fixEnd() {
        members.forEach(member -> member.source.fixEnd());
    }

    @Override
    public void releaseEnd() {
        members.forEach(member -> member.source.releaseEnd());
    }

    @Override
    public void close() {
        members.forEach(member -> member.source.close());
    }
}
