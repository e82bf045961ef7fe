package io.silt.internal.ingest;

import static java.util.stream.Collectors.toMap;

import io.silt.internal.ingest.HubOffsets.HubPartition;
import io.silt.internal.util.Micros;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Where some partitions ended when the hub was asked. Whatever they got later was enqueued after the newest event that
 * had been seen by then, so this compares only the hub's own times.
 *
 * @param frontier a time just after that event
 * @param reached for each partition, whether some offsets have come to its end
 */
record PartitionEnds(long frontier, Map<HubPartition, Predicate<HubOffsets>> reached) {
    static final PartitionEnds UNKNOWN = new PartitionEnds(Micros.NEVER, Map.of());

    /** The transaction versions that let the table's frontier pass the partitions which it has read to these ends. */
    Map<String, Long> txnVersions(HubOffsets offsets) {
        return reached.entrySet().stream()
                .filter(end -> end.getValue().test(offsets))
                .map(end -> end.getKey().completeId())
                .filter(id -> offsets.snapshot().txnVersion(id).orElse(Micros.NEVER) < frontier)
                .collect(toMap(id -> id, id -> frontier));
    }
}
