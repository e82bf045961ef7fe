package io.silt.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class BlobLeaseTest {
    @Test
    void aLeaseThatAnotherHasTakenCannotBeRenewed() {
        Location file = new BlobStorageTest().newRoot().child("lease");
        Lease first = file.tryLease().orElseThrow();
        assertThat(first.renew()).isTrue();
        first.close();

        try (Lease second = file.tryLease().orElseThrow()) {
            assertThat(first.renew()).isFalse();
            assertThat(second.renew()).isTrue();
        }
    }
}
