package io.silt.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.SiltException;
import io.silt.internal.storage.DamagedFileException;
import io.silt.internal.storage.Lease;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.StorageException;
import io.silt.internal.storage.StoredObject;
import io.silt.internal.util.Json;
import io.silt.internal.util.Threads;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The folder of one query: numbered records, state files and a lease.
 *
 * <p>Only the highest record may be published or built upon. A writer that slept can create a number that was pruned
 * long ago; since the highest record is never pruned, such a void record is never the highest.
 */
public final class Checkpoint {
    private static final Logger LOG = LoggerFactory.getLogger(Checkpoint.class);
    private static final Pattern RECORD = Pattern.compile("\\d{20}\\.json");
    private static final int KEPT_RECORDS = 5;
    private static final int MAX_LISTINGS = 100;
    private static final Duration CLOCK_TOLERANCE = Duration.ofSeconds(15);

    private final Location folder;
    private final Location records;
    private Optional<StoredObject> known = Optional.empty();
    private List<StoredObject> listed = List.of();

    public Checkpoint(Location folder) {
        this.folder = folder;
        this.records = folder.child("records");
    }

    public Location folder() {
        return folder;
    }

    public Optional<Lease> tryLease() {
        return folder.child("lease").tryLease();
    }

    /**
     * The present time, or that of the storage if this process's clock is ahead of it. What cannot be undone goes by this.
     * It costs two requests, unless the last record is recent.
     */
    public Instant confirm(Instant now) {
        Predicate<StoredObject> agrees = file -> !now.isAfter(file.modified().plus(CLOCK_TOLERANCE));
        if (known.filter(agrees).isPresent()) {
            return now;
        }
        Location probe = folder.child("clock");
        probe.write(new byte[0]);
        Optional<Instant> earlier = probe.stat().filter(agrees.negate()).map(StoredObject::modified);
        earlier.ifPresent(time -> LOG.warn(
                "This machine's clock says {}, but the storage of {} says {}. Silence and retention go by the storage until the clock is set right.",
                now,
                folder,
                time));
        return earlier.orElse(now);
    }

    /** The number of the highest record; -1 if there is none. */
    private long latestNumber() {
        listed = records.list().stream()
                .filter(file -> RECORD.matcher(records.relativize(file)).matches())
                .toList();
        return highest().map(Checkpoint::number).orElse(-1L);
    }

    private Optional<StoredObject> highest() {
        return listed.isEmpty() ? Optional.empty() : Optional.of(listed.get(listed.size() - 1));
    }

    private static long number(StoredObject record) {
        return Long.parseLong(record.name().substring(0, 20));
    }

    /** Whether the highest record is another than the one that this object last returned or appended. */
    public boolean hasMoved() {
        latestNumber();
        return !highest().equals(known);
    }

    public Optional<BatchRecord> latest() {
        long number = latestNumber();
        for (int listings = 0; number >= 0 && listings < MAX_LISTINGS; listings++) {
            Optional<byte[]> content = record(number).read();
            // Listed again after the read: by then the number may have been pruned and taken by a void record.
            long highest = latestNumber();
            if (content.isPresent() && highest == number) {
                known = highest();
                return Optional.of(decode(content.get(), record(number)));
            }
            number = highest;
        }
        if (number >= 0) {
            throw new SiltException(
                    "Cannot read the checkpoint " + folder + ": other writers keep changing it. Try again.");
        }
        known = Optional.empty();
        return Optional.empty();
    }

    private static BatchRecord decode(byte[] content, Location file) {
        try {
            int format = Json.read(content, JsonNode.class).path("format").asInt();
            if (format > BatchRecord.FORMAT) {
                throw new SiltException(
                        "%s has format %s, from a newer Silt. Upgrade this one.".formatted(file, format));
            }
            return Json.read(content, BatchRecord.class);
        } catch (UncheckedIOException e) {
            throw new DamagedFileException(file, "Restore it, or delete the checkpoint and run silt refresh.", e);
        }
    }

    /**
     * Commits a batch.
     *
     * @return whether it is now the highest record, and so the caller's to publish. If not, it may still have been
     *     committed, so its files must stay
     */
    public boolean append(BatchRecord record) {
        boolean highest =
                record(record.number()).claim(Json.write(record).getBytes(UTF_8)) && latestNumber() == record.number();
        if (highest) {
            known = highest();
        }
        return highest;
    }

    /** Removes what only the records before a published one needed. A failure just leaves files behind. */
    public void prune(BatchRecord previous, BatchRecord published) {
        try {
            Set<String> needed = files(published);
            Threads.each(
                    Stream.concat(
                                    files(previous).stream()
                                            .filter(file -> !needed.contains(file))
                                            .map(folder::child),
                                    listed.stream()
                                            .map(Checkpoint::number)
                                            .filter(number -> number <= published.number() - KEPT_RECORDS)
                                            .map(this::record))
                            .toList(),
                    Location::delete);
            if (previous.query().rebuilding() && !previous.query().equals(published.query())) {
                Location shadow = shadow(previous.query());
                shadow.list()
                        .forEach(file -> shadow.child(shadow.relativize(file)).delete());
            }
        } catch (StorageException e) {
            LOG.debug("Cannot prune {}", folder, e);
        }
    }

    /** Removes the records before a published one, whose statistics quote values. */
    public void forgetBefore(BatchRecord published) {
        latestNumber();
        listed.stream()
                .map(Checkpoint::number)
                .filter(number -> number < published.number())
                .forEach(number -> {
                    // A crash may have kept its files from being pruned.
                    record(number)
                            .read()
                            .map(content -> files(decode(content, record(number))))
                            .orElse(Set.of())
                            .stream()
                            .filter(file -> !files(published).contains(file))
                            .forEach(file -> folder.child(file).delete());
                    record(number).delete();
                });
    }

    /**
     * Those of the folder's listed files that are from before a time and that no record needs, as a batch leaves them
     * when it crashes or loses a race.
     */
    public List<StoredObject> leftovers(List<StoredObject> found, Instant before) {
        List<StoredObject> old = found.stream()
.filter(file -> file.modified().isBefore(before))
                .toList();
        return latest().map(record -> {
                    Set<String> needed = new HashSet<>(files(record));
                    record.outputs()
                            .keySet()
                            .forEach(output -> record.pendingFiles(output).forEach(file -> needed.add(file.path())));
                    return old.stream()
                            .filter(file -> {
                                String name = folder.relativize(file);
                                return name.startsWith("rebuild/")
                                        ? !shadow(record.query()).contains(folder.locate(file))
                                                || !record.query().rebuilding()
                                        : name.matches("(state/|part-)[^/]*\\.parquet") && !needed.contains(name);
                            })
                            .toList();
                })
                .orElse(List.of());
    }

    /** Whether all of a record's state files exist. */
    public boolean hasState(BatchRecord record) {
        return record.state().values().stream()
                .flatMap(List::stream)
                .allMatch(file -> folder.child(file.name()).stat().isPresent());
    }

    /** Where a query that is being rebuilt keeps the logs of its outputs. */
    public Location shadow(BatchRecord.Query query) {
        return folder.child("rebuild").child(query.id());
    }

    private static Set<String> files(BatchRecord record) {
        Stream<String> state =
                record.state().values().stream().flatMap(List::stream).map(StateFile::name);
        Stream<String> keys = record.outputs().values().stream()
                .flatMap(output -> Optional.ofNullable(output.pending()).map(PendingWrite::upsert).stream())
                .map(upsert -> upsert.touched().path());
        return Stream.concat(state, keys).collect(toSet());
    }

    private Location record(long number) {
        return records.child(String.format(Locale.ROOT, "%020d.json", number));
    }
}
